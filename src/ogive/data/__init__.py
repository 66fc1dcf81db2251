"""Responses, answer keys, and every check that data pass before they are analysed."""
