"""Simulated example files. `make_examples.py` in the repository's `scripts` folder writes them."""
