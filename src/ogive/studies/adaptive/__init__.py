"""Factorial studies of adaptive tests."""
