"""What to learn: the entities, the target, and each entity's label."""
