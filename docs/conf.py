"""Sphinx's settings for the manual: python3 run.py docs."""

project, copyright = "Ogive", "The Ogive developers"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_title = "furo", "Ogive"
autodoc_typehints = "none"
default_role = "literal"
myst_heading_anchors = 3
