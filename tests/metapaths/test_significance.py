import numpy as np
import pytest
from scipy.stats import gamma

from graphclue.metapaths.significance import connections, tail_probability
from tests.metapaths.typed_graphs import pharmacy, typed_graph

BINDING = "Compound-binds-Gene-associates-Disease"


def test_the_tail_of_a_gamma_hurdle_is_recovered():
    rng = np.random.default_rng(0)
    null = rng.gamma(2, 3, 200_000) * (rng.random(200_000) < 0.3)
    for value in (5, 20, 60):
        assert tail_probability(null, value, 4) == pytest.approx(0.3 * gamma.sf(value, 2, scale=3), rel=0.3)


def test_a_planted_connection_is_significant_and_explained(assistant):
    reply = assistant.call("explain_link", graph=assistant.hold(pharmacy()), source="c0", target="d0")
    row = next(row for row in reply["rows"] if row["metapath"] == BINDING)
    assert row["path_count"] == 3
    assert row["p_value"] < row["adjusted_p_value"] < 0.05
    assert row["paths"][0].startswith("c0 -binds- g")
    assert row["through"].startswith("Gene g")


@pytest.mark.slow
def test_p_values_are_calibrated_on_a_random_graph_with_hubs():
    rng = np.random.default_rng(0)

    def edges(first, relation, second, count):
        ends = (rng.random((count, 2)) ** 2 * [first[1], second[1]]).astype(int)
        return [(f"{first[0]}{a}", relation, f"{second[0]}{b}") for a, b in ends]

    compounds, diseases, genes = ("c", 200), ("d", 60), ("g", 400)
    triples = edges(compounds, "binds", genes, 1500) + edges(diseases, "associates", genes, 900)
    graph = typed_graph(triples + edges(genes, "interacts", genes, 1200) + edges(compounds, "treats", diseases, 200))
    # Hubs come as often as their edges do.
    nodes = [
        [graph.ids.get_loc(triples[row][0]) for row in rng.integers(*span, size=100)]
        for span in ((0, 1500), (1500, 2400))
    ]
    tables = [connections(graph, *pair) for pair in zip(*nodes, strict=True)]
    assert 0.01 < np.mean([table.p_value < 0.05 for table in tables]) < 0.06
    assert np.mean([table.adjusted_p_value.min() < 0.05 for table in tables]) <= 0.07


def test_only_metapaths_that_beat_permuted_graphs_are_kept(assistant):
    def rows(graph, **arguments):
        reply = assistant.call("evaluate_features", graph=assistant.hold(graph), relation="treats", **arguments)
        return {row["feature"]: row for row in reply["rows"]}

    planted = rows(pharmacy(), features=["dwpc:Disease-associates-Gene-binds-Compound"])[f"dwpc:{BINDING}"]
    assert planted["kept"]
    assert planted["auroc"] > 0.97
    assert planted["permuted_auroc"] == pytest.approx(0.5, abs=0.05)
    assert not any(row["kept"] for row in rows(pharmacy(biology=False)).values())


def test_an_earlier_question_does_not_change_the_p_values(assistant):
    def p_values(*evaluated):
        name = assistant.hold(pharmacy())
        for feature in evaluated:
            assistant.call("evaluate_features", graph=name, relation="treats", features=[feature])
        rows = assistant.call("explain_link", graph=name, source="c0", target="d0")["rows"]
        return {row["metapath"]: row["p_value"] for row in rows}

    # That evaluation permutes the treatments alone.
    assert p_values("dwpc:Compound-treats-Disease-treats-Compound-treats-Disease") == p_values()
