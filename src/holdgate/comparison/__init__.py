"""A challenger against past versions: paired, on stored predictions, or unpaired."""
