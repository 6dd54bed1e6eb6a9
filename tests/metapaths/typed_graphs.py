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


def pharmacy(seed=0, diseases=24, compounds=96, biology=True, more=(), name=str):
    """Synthetic: compound i binds the genes of disease i modulo `diseases`, and treats it unless i is under that.

    Without `biology`, the treatments are random. `name` turns each node's plain id into the one to use.
    """
    rng = np.random.default_rng(seed)
    edges = list(more)
    for disease in range(diseases):
        edges += [(f"d{disease}", "associates", f"g{gene}") for gene in range(5 * disease, 5 * disease + 5)]
        edges += [(f"d{disease}", "associates", f"g{gene}") for gene in rng.integers(10 * diseases, size=4)]
    for compound in range(compounds):
        own = compound % diseases
        genes = [*(5 * own + rng.permutation(5)[:3]), *rng.integers(10 * diseases, size=2)]
        edges += [(f"c{compound}", "binds", f"g{gene}") for gene in genes]
        if compound >= diseases:
            edges.append((f"c{compound}", "treats", f"d{own if biology else rng.integers(diseases)}"))
    return typed_graph([(name(a), relation, name(b)) for a, relation, b in edges])


def typed_graph(triples, directed=(), kinds=None):
    """A node's type follows from its first letter (c, d or g), unless `kinds` gives it."""
    letters = {"c": "Compound", "d": "Disease", "g": "Gene"}
    types = {node: (kinds or {}).get(node) or letters[node[0]] for a, _, b in triples for node in (a, b)}
    edges, relations = [(a, b) for a, _, b in triples], [relation for _, relation, _ in triples]
    return make_graph(edges, types=types, relations=relations, directed=set(directed))
