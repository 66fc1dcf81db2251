"""Raters: the many-facet Rasch model, as a design matrix over the steps."""
