"""Studies: many runs, summed up."""
