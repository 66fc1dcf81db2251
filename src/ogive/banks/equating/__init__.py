"""Putting one bank on the scale of another, through the items that they share."""
