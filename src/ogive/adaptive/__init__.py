"""Adaptive testing: one engine for skill banks and Rasch banks, simulated or live."""
