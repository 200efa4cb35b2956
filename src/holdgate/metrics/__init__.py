"""Metrics and their intervals, in numpy, with no I/O."""
