"""The feature catalogue, and one module per family with its compiled loops."""
