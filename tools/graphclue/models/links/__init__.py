"""Link prediction from the structure of a graph that has one kind of link."""
