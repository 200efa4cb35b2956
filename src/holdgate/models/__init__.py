"""Where a model comes from, how it is stored, and how it is scored."""
