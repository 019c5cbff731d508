"""Persistent homology and its diagrams."""
