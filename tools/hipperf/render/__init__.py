"""The document that a command returns, and one renderer for each format."""
