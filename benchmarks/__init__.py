"""Ogive beside its peers, in one run. `python3 run.py benchmark --help` lists the options."""
