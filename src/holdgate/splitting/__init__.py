"""What identifies a row, which side it is on, and which models have seen it."""
