"""The shape of everything that is stored, or shown as JSON."""
