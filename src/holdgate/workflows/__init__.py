"""Whole jobs, made of steps. The command line, the Python API and the operators all call these."""
