"""The same tasks through Python and the command line."""

import json

import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

import graphclue
from graphclue_server.cli import main


def test_a_networkx_graph_goes_in_and_dataframes_come_out():
    club = nx.karate_club_graph()
    session = graphclue.load(club, labels=[0, 33])
    table = session.features("clustering", "fraud_degree")
    assert table["clustering"].to_dict() == pytest.approx(
        {str(node): value for node, value in nx.clustering(club).items()}
    )
    assert table.loc["8", "fraud_degree"] == 2
    assert list(session.rank_nodes("degree", limit=1).table["id"][:2]) == ["33", "0"]
    assert session.explain_node(0, ["degree"]).table["value"].item() == 16


def test_a_dataframe_and_a_file_give_the_same_features(tmp_path):
    frame = pd.DataFrame({"sender": ["a", "a", "b"], "receiver": ["b", "b", "c"], "amount": [1.0, 2.0, 4.0]})
    frame.to_csv(tmp_path / "t.csv", index=False)
    tables = [graphclue.load(source, fraud=["c"]).features() for source in (frame, tmp_path / "t.csv")]
    pd.testing.assert_frame_equal(*tables)
    assert list(tables[0]["amount_in"]) == [0, 3, 4]


def test_mistakes_in_python_raise_clear_errors():
    session = graphclue.load([("a", "b")])
    with pytest.raises(graphclue.GraphclueError, match='Did you mean "limit"'):
        session.rank_nodes("degree", limt=1)
    with pytest.raises(AttributeError, match="rank_nodes"):
        session.rank()


def run(*words):
    return CliRunner().invoke(main, words)


def test_commands_share_a_workspace_and_print_json_or_tables():
    assert run("load-graph", "--edges", "a,b", "--edges", "b,c", "--fraud", "a", "--name", "tiny").exit_code == 0
    reply = json.loads(run("rank-nodes", "--graph", "tiny", "--by", "fraud_degree", "--json").stdout)
    assert [(row["id"], row["value"]) for row in reply["rows"]] == [("b", 1), ("c", 0)]
    shown = run("rank-nodes", "tiny", "degree", "--ascending").stdout
    assert "percentile" in shown
    assert "|" not in shown


def test_a_failed_command_says_why_without_a_traceback():
    result = run("explain-node", "payments", "nobody")
    assert (result.exit_code, result.stdout) == (1, "")
    assert 'No node has the id or name "nobody"' in result.stderr
    assert run("explain-node", "payments", "a1", "extra").exit_code == 2


def test_a_name_that_the_terminal_cannot_encode_is_escaped():
    run("load-graph", "--edges", "Zoë,b", "--name", "g")
    assert "Zo\\xeb" in CliRunner(charset="ascii").invoke(main, ["list-edges", "g"]).stdout


def test_a_wrong_setting_is_named_as_the_operator_wrote_it(monkeypatch):
    monkeypatch.setenv("GRAPHCLUE_LLM_TIMEOUT_SECONDS", "soon")
    result = run("serve")
    assert result.exit_code == 1
    assert "The setting GRAPHCLUE_LLM_TIMEOUT_SECONDS is wrong" in result.stderr
