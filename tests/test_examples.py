import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    ("name", "expected"),
    [("fraud_investigation", "not known to be fraud"), ("drug_repurposing", "MATCH")],
)
def test_the_example_runs(name, expected, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"))
    assert expected in capsys.readouterr().out
