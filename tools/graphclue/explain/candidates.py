"""Why a typed model ranks a pair where it does, within an allowance of characters."""

import json
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from graphclue.explain.contrary import contrary_evidence
from graphclue.explain.routes import Route
from graphclue.graph import Graph
from graphclue.metapaths.notation import written
from graphclue.metapaths.schema import Metapath
from graphclue.models.typed_links.model import RelationModel, Scorer
from graphclue.tables import Floats
from graphclue.words import clipped, number

_SMALLEST_GAIN = 0.005  # In log-odds; anything less would be shown as nothing.
_MOST_REASONS = 8
# In characters.
_FIELD_NAMES, _PER_PATH, _ROOMY = 55, 100, 500


@dataclass
class Case:
    reasons: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    through: str | None = None
    contrary: list[str] = field(default_factory=list)


def case_for(graph: Graph, scorer: Scorer, source: int, target: int, gains: Floats, allowance: int) -> Case:
    """`gains` are the pair's, from the scorer. What matters most is given room first."""
    learned = isinstance(scorer, RelationModel)
    raising = [place for place in np.argsort(-gains, kind="stable") if gains[place] > learned * _SMALLEST_GAIN]
    relation = scorer.relation if isinstance(scorer, RelationModel) else None
    against = contrary_evidence(graph, relation, source, target, most=max(allowance // _PER_PATH, 3))
    if not raising:
        why = (
            "No metapath raises its score, which rests on the two nodes' degrees." if learned else "No path joins them."
        )
        return Case([why], contrary=against[:1])

    # The strongest reason is often a like node's known link, so the best one that shows a mechanism comes next.
    mechanism = min(raising, key=lambda place: _passes_end_types(scorer.metapaths[place]))
    first, *rest = list(dict.fromkeys([raising[0], mechanism, *raising]))[:_MOST_REASONS]
    route = cache(lambda place: Route(graph, scorer.metapaths[place], source, target))
    room = allowance - _FIELD_NAMES

    def fitting(*texts: str) -> list[str]:
        nonlocal room
        needed = sum(len(json.dumps(text)) + 2 for text in texts)
        if needed > room:
            return []
        room -= needed
        return list(texts)

    def reason(place: int) -> str:
        gain = f"+{gains[place]:.2f}" if learned else number(gains[place])
        return f"{written(graph, scorer.metapaths[place])} {gain}"

    case = Case(fitting(clipped(reason(first), max(room - 4, 1))), contrary=fitting(*against[:1]))
    case.paths = fitting(*route(first).paths(1))
    if through := route(mechanism).through(3 if allowance > _ROOMY else 2):
        case.through = "".join(fitting(f"{written(graph, scorer.metapaths[mechanism])}: {through}")) or None
    case.reasons += [
        text
        for place in rest[: 2 if allowance < _MOST_REASONS * _PER_PATH else None]
        for text in fitting(reason(place))
    ]
    case.contrary += [text for extra in against[1:] for text in fitting(extra)]
    for place in rest[: len(case.reasons) - 1]:
        case.paths += fitting(*route(place).paths(1)) if room > _PER_PATH else []
    return case


def _passes_end_types(metapath: Metapath) -> float:
    """The share of its inner nodes that are of the same type as an end."""
    inner = metapath.types[1:-1]
    return sum(kind in (metapath.source_type, metapath.target_type) for kind in inner) / max(len(inner), 1)
