"""Offline HTML reports, from result tables and charts."""
