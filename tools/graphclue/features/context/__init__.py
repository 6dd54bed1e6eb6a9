"""A node in its context: its attributes, what those around it are like, and how much known fraud is among them."""

from graphclue.features.context import attributes, fraud_shares, surroundings

FAMILIES = [fraud_shares.FAMILY, surroundings.FAMILY, *attributes.FAMILIES]
