"""The git program, behind plain values."""
