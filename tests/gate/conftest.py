import pytest

from brainsweep.storage.store import open_store


@pytest.fixture
def store(tmp_path, monkeypatch):
    """The store that commands find by default."""
    monkeypatch.chdir(tmp_path)
    return open_store(".brainsweep")
