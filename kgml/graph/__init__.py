"""Triples as integer arrays, and what their literals mean."""
