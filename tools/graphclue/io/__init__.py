"""Files, DataFrames, networkx and Neo4j into a Graph, and back."""
