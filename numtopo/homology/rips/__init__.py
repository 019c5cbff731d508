"""Vietoris-Rips persistence."""
