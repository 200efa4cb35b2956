"""The metrics that holdgate comes with. `catalogue.py` lists them."""
