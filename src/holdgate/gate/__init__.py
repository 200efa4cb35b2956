"""Rules and guards in, a verdict out, with Great Expectations deciding."""
