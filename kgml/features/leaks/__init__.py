"""Keeping an entity's own label out of its features."""
