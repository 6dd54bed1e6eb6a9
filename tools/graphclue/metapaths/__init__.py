"""Typed paths: notation, counting, significance, and questions into Cypher."""
