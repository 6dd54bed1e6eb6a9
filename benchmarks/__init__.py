"""Benchmarks. Run `python -m benchmarks [TOPIC]...` from the checkout, with GRAPHCLUE_DATA set."""
