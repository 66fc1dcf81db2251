"""Findings, charts, the report and the feedback pages of a many-facet calibration."""
