"""graphclue from Python: the same tasks as the server's, with DataFrames in and out."""
