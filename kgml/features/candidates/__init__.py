"""Features of an entity and a candidate value."""
