"""Checks on a calibration of several dimensions: each alone, and one against another."""
