"""Against the values that Project Rephetio published."""

import pandas as pd
import pytest

from graphclue.metapaths.counting import path_totals
from graphclue.metapaths.notation import parse, written
from graphclue.metapaths.schema import metapaths_between
from graphclue.tasks.load_graph import load_graph
from graphclue.workspace import Workspace
from tests.metapaths.typed_graphs import every_path


@pytest.fixture(scope="module")
def hetionet(data, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("home"))
    return workspace.graph(load_graph(workspace, path=str(data / "hetionet")).graph)


def totals(graph, metapath, compound, disease):
    ends = graph.ids.get_loc(f"Compound::{compound}"), graph.ids.get_loc(f"Disease::{disease}")
    return path_totals(graph, parse(graph, metapath), *ends).sum()


def test_there_are_1206_metapaths_from_compound_to_disease(hetionet, data):
    found = [written(hetionet, metapath) for metapath in metapaths_between(hetionet, "Compound", "Disease", shortest=2)]
    assert len(found) == 1206
    assert set(found) == set(pd.read_csv(data / "rephetio/metapaths.tsv", sep="\t").abbreviation)


def test_reproduces_every_published_dwpc(hetionet, data):
    published = pd.read_csv(data / "rephetio/published-dwpc.tsv", sep="\t")
    assert len(published) == 122
    for row in published.itertuples():
        found = totals(hetionet, row.metapath, row.compound_id, row.disease_id)
        assert found.dwpc == pytest.approx(row.dwpc, abs=1e-5 if row.dwpc else 0)
        assert pd.isna(row.path_count) or found.path_count == row.path_count


@pytest.mark.parametrize(
    ("metapath", "paths", "dwpc"),
    [("CbGaD", 1, 0.00782203), ("CbGeAlD", 340, 0.03616762), ("CbGpPWpGaD", 5277, 0.09407716)],
)
def test_metformin_to_type_2_diabetes(hetionet, metapath, paths, dwpc):
    found = totals(hetionet, metapath, "DB00331", "DOID:9352")
    assert (found.path_count, found.dwpc) == (paths, pytest.approx(dwpc, abs=1e-8))


@pytest.mark.slow
def test_agrees_with_the_published_statistics_of_all_pairs(hetionet, data):
    """Every metapath of the table that has up to 250,000 pairs, as those from compounds to diseases do."""
    published = pd.read_csv(data / "rephetio/metapath-dwpc-stats.tsv", sep="\t")
    published = published[published.n_pairs < 2.5e5].rename(columns={"dwpc-0.5_raw_mean": "dwpc_mean"})
    assert len(published) > 400
    # The table's figure for this one is 3% above the number of paths, so brute force is the judge.
    published, fourfold = published[published.metapath != "DrDrDrD"], parse(hetionet, "DrDrDrD")
    assert path_totals(hetionet, fourfold).path_count.sum() == sum(map(len, every_path(hetionet, fourfold).values()))
    for row in published.itertuples():
        table = path_totals(hetionet, parse(hetionet, row.metapath), damping=0.5)
        found = [len(table) / row.n_pairs, table.path_count.sum() / row.n_pairs, table.dwpc.sum() / row.n_pairs]
        assert found == pytest.approx([row.pc_density, row.pc_mean, row.dwpc_mean], rel=1e-4), row.metapath
        assert table.path_count.to_numpy().max(initial=0) == pytest.approx(row.pc_max, rel=1e-5), row.metapath
