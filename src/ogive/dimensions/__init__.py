"""Several correlated dimensions, of which each item measures one."""
