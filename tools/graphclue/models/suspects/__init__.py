"""Who to look at next: the cases and their columns, the models that rank them, and the back-test."""
