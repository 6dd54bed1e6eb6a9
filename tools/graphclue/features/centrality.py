"""The family of whole-graph centralities."""

from graphclue.features import betweenness, closeness, influence
from graphclue.features.definition import Family

FAMILIES = [
    Family(
        "centrality",
        "How central a node is in the whole graph",
        [*betweenness.FEATURES, *closeness.FEATURES, *influence.FEATURES],
    )
]
