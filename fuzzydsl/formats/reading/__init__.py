"""A reader for each format. Its `read(text, report, dialect)` gives a System, and tells the dialect if it is None."""
