"""Learning values, and finding the best ones for entities."""
