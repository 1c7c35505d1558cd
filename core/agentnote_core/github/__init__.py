"""GitHub's API, behind plain values."""
