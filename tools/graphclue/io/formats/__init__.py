"""A reader for each file format that is not delimited text."""
