"""The webhook receiver, the set-up pages and the command line."""
