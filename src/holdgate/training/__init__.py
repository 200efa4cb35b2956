"""Fitting, scoring and saving models."""
