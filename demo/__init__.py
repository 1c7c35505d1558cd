"""The main job without a GitHub account."""
