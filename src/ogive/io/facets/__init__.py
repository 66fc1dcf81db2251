"""Specification files of Facets, and its output tables."""
