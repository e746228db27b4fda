"""What was learned, as plain values that predict from the truth of their conditions."""
