"""Which conditions to offer a learner, and their values for many entities at once."""
