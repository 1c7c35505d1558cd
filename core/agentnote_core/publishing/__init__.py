"""Decide what to write to a pull request without touching its author's words."""
