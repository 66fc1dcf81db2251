"""The findings, chart and report of a calibration of several dimensions."""
