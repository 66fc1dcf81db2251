"""Checks of raters: their habits, their drift and their biases, each against chance."""
