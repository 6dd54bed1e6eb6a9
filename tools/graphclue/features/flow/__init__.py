"""How money moves through a node, and what the node shares with others."""

from graphclue.features.definition import Family
from graphclue.features.flow import activity, bursts, cycles, detours, resources, scatter, timing

_FEATURES = [
    feature for module in (activity, bursts, timing, cycles, scatter, detours, resources) for feature in module.FEATURES
]

FAMILIES = [Family("flow", "How money moves through a node, and what it shares with others", _FEATURES)]
