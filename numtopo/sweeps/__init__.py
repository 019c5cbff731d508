"""Searches over settings, and the workers that run them."""
