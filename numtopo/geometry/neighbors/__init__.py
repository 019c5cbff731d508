"""The nearest neighbours of rows: exact, or approximate with a checked recall."""
