"""Studies: many simulations, summed up."""
