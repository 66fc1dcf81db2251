"""Findings, charts and the report of an equating."""
