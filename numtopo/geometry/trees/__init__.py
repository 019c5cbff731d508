"""Minimum spanning trees: the persistence pairing in dimension 0."""
