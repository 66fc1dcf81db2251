"""How precise a short test is, and how precise the full one would be."""
