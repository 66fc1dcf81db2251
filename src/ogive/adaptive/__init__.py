"""Adaptive testing: one engine for banks of skills and banks on a scale, simulated or live."""
