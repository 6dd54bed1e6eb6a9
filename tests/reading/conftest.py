import pytest

from tests.reading.desk import Desk


@pytest.fixture
def desk(assistant, tmp_path):
    return Desk(assistant, tmp_path)
