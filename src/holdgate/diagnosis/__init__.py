"""What is wrong with the data, if anything."""
