"""Distances and spanning trees."""
