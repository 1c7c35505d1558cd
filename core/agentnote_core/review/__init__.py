"""Carry review comments onto current lines, and from there to a coding agent."""
