"""Every method of estimation on one file."""
