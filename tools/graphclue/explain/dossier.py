"""What stands out about one node: which features to look at, in what order, and what to flag."""

from collections.abc import Sequence

from graphclue.explain import findings
from graphclue.explain.comparison import standing
from graphclue.features import catalogue
from graphclue.features.definition import Feature, one_pass
from graphclue.graph import Graph
from graphclue.words import percent

# A dossier that nobody tailored waits about half a second for a feature, or for as long as reading the graph took.
_QUICK_STEPS = 5e8
_QUICK_PASSES = 20
_MOST_PER_FAMILY = 2
# At least as extreme as one node in eight.
UNUSUAL_BITS = 3.0
# These say what another feature has said already.
_RESTATED = {"egonet_size", "egonet_edges", "fraudsters_at_1", "fraud_paths_1", "fraud_pagerank", "farness", "harmonic"}
_LIFTS = {"fraud_pagerank_lift": "downstream of", "upstream_fraud_pagerank_lift": "upstream of"}


def quick_features(graph: Graph) -> tuple[list[Feature], list[Feature]]:
    """The default features that are cheap on this graph, and those that are not."""

    def build() -> tuple[list[Feature], list[Feature]]:
        budget = max(_QUICK_STEPS, _QUICK_PASSES * one_pass(graph))
        wanted = [feature for feature in catalogue.defaults(graph) if feature.name not in _RESTATED]
        quick = [feature for feature in wanted if feature.work(catalogue.seen_by(graph, feature)) <= budget]
        return quick, [feature for feature in wanted if feature not in quick]

    return graph.cached("quick features", build, labels=True)


def surprise(graph: Graph, feature: Feature, node: int) -> float:
    """How much the value deserves the reader's attention, in bits."""
    place = standing(graph, feature, node)
    # A fraudster's own restart weight lifts it whatever its links are, so that is no finding.
    if place is None or (feature.labels == "all" and graph.labels.fraud[node]):
        return 0.0
    return place.surprise


def highlights(graph: Graph, features: Sequence[Feature], node: int, count: int) -> list[Feature]:
    """The most unusual features, spread over the families. Having a known fraudster as a neighbour always counts."""
    scored = [(surprise(graph, feature, node), feature) for feature in features]
    scored.sort(key=lambda pair: -pair[0])
    chosen: list[Feature] = []
    for bits, feature in scored:
        telling = bits >= UNUSUAL_BITS or (bits > 0 and len(chosen) < 2)
        if telling and len(chosen) < count and sum(c.family == feature.family for c in chosen) < _MOST_PER_FAMILY:
            chosen.append(feature)
    always = [f for f in features if f.name == "fraud_degree" and catalogue.values(graph, f)[node] > 0]
    return chosen + [feature for feature in always if feature not in chosen]


def flags(graph: Graph, features: Sequence[Feature], node: int) -> list[str]:
    raised = []
    for feature in features:
        place = standing(graph, feature, node) if feature.name.partition(":")[0] in ("betweenness", *_LIFTS) else None
        if place is None:
            continue
        if (side := _LIFTS.get(feature.name.partition(":")[0])) is None:
            if place.value > 0 and (place.below >= 0.95 or (place.value >= 0.1 and place.below >= 0.5)):
                raised.append(f"Bridge: it {findings.wording(graph, feature, node, place.value)}.")
        elif place.value > 1 + 1e-6 and not graph.labels.fraud[node]:
            where = side if graph.directed else "near"
            raised.append(
                f"Fraud-weighted PageRank rises {percent(place.value - 1)} above its base PageRank, "
                f"which is associated with being {where} known fraudsters."
            )
    return raised
