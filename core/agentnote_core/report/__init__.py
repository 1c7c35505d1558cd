"""The report on a pull request, and its views."""
