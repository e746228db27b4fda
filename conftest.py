import pytest


@pytest.fixture(autouse=True)
def examples_write_elsewhere(request, monkeypatch):
    """The examples in docstrings write files where they run."""
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
