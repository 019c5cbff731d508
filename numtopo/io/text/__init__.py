"""Text tables. ``layout`` finds out how one is written, by the rules in docs/files.md, and pandas reads it."""
