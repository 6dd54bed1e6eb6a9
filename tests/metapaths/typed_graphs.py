"""Typed graphs for tests, and the slow, obvious way to find their paths."""

from collections import defaultdict
from itertools import product

import numpy as np

from tests.graphs import make_graph


def random_typed_graph(seed, types="ABC", size=6, density=0.4):
    """A directed and an undirected relation between every two types and within each, with loops and repeats."""
    rng = np.random.default_rng(seed)
    members = {kind: [f"{kind.lower()}{index}" for index in range(size)] for kind in types}
    edges, relations = [], []
    for first, second, name in product(types, types, ["meets", "sends"]):
        if first <= second:
            for _ in range(int(density * size * size)):
                edges.append((rng.choice(members[first][1:]), rng.choice(members[second])))
                relations.append(name)
    kinds = {node: kind for kind, nodes in members.items() for node in nodes}
    return make_graph(edges, types=kinds, relations=relations, directed={"sends"})


def every_path(graph, metapath, damping=0.4):
    """{(source, target): [(weight, nodes)]}, from the edge table alone."""
    paths = [(1.0, (node,)) for node in range(graph.node_count)]
    for step in metapath.steps:
        rows = graph.edges.relations == graph.relations.index(step.relation)
        listed = zip(graph.edges.sources[rows].tolist(), graph.edges.targets[rows].tolist(), strict=True)
        pairs = {pair if step.forward else pair[::-1] for pair in listed if pair[0] != pair[1]}
        if step.symmetric:
            pairs |= {pair[::-1] for pair in pairs}
        after, before = defaultdict(list), defaultdict(list)
        for first, second in pairs:
            after[first].append(second)
            before[second].append(first)
        paths = [
            (weight * (len(after[nodes[-1]]) * len(before[node])) ** -damping, (*nodes, node))
            for weight, nodes in paths
            for node in after[nodes[-1]]
            if node not in nodes
        ]
    found = defaultdict(list)
    for weight, nodes in paths:
        found[nodes[0], nodes[-1]].append((weight, nodes))
    return dict(found)
