"""The commands and the MCP server that a coding agent uses in a checkout."""
