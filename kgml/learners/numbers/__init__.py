"""What learners need for a target that is a number: its axis, its formulas, its evidence."""
