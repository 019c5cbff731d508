"""Metrics, distances and spanning trees."""
