"""The report that compares the runs of successive repairs."""
