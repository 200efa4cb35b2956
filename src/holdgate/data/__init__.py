"""Reading tables as people save them, and splitting them."""
