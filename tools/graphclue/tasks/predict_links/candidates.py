"""Which unlinked pairs to score, for one node or for the whole graph, and how to say so."""

from graphclue.features.pairs import candidates
from graphclue.features.pairs.catalogue import DEFAULT_WORK, Score
from graphclue.features.pairs.space import Pairs, PairSpace
from graphclue.words import counted

_MOST_SCORED = 20_000
_SHORTLIST = 10_000
_SHORTEST_SHORTLIST = 50


def for_node(space: PairSpace, node: int, incoming: bool, score: Score | None) -> tuple[Pairs, list[str]]:
    pairs = candidates.partners(space, node, incoming)
    # The other scores cost no more for every partner than for a few.
    if pairs.size <= _MOST_SCORED or (score and score.name != "distance"):
        return pairs, []
    note = f"Of {pairs.size:,} possible partners, the {_MOST_SCORED:,} nearest were scored."
    return candidates.nearest_partners(space.graph, node, pairs, _MOST_SCORED), [note]


def for_graph(space: PairSpace, score: Score | None) -> tuple[Pairs, list[str]]:
    graph = space.graph
    if space.size <= _MOST_SCORED * (1 if graph.directed else 2):
        return candidates.every_pair(space), []
    if score and score.name == "preferential_attachment":
        return candidates.distinct(graph, candidates.busiest_pairs(space, _SHORTLIST)), [
            "Only the busiest pairs are listed."
        ]

    lists = [candidates.closest_pairs(space, score.guide if score else "resource_allocation", _SHORTLIST)]
    notes = [f"Only the best {_SHORTLIST:,} pairs are listed."] * (lists[0].size == _SHORTLIST)
    if score is None or score.compute:
        lists.append(candidates.closest_pairs(space, "resource_allocation", _SHORTLIST, three_steps=True))
        lists.append(candidates.busiest_pairs(space, _SHORTLIST // 10))
        notes = ["Only the closest and the busiest pairs were scored. Give node to search around one node in full."]
    if hubs := int(candidates.hubs_passed_over(graph).sum()):
        notes.append(f"The search did not look for pairs through the {counted(hubs, 'busiest node')}.")

    count = _SHORTLIST
    while True:
        pairs = candidates.distinct(graph, Pairs.joined(*(best.take(slice(count)) for best in lists)))
        if score is None or count <= _SHORTEST_SHORTLIST or score.work(graph, pairs) <= DEFAULT_WORK:
            return pairs, notes
        count //= 2
