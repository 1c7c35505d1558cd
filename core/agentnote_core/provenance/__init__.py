"""What was recorded about each commit, in one model."""
