import pytest

from support.brains import OldServer, served


@pytest.fixture
async def server():
    old = OldServer()
    await old.start()
    yield old
    await old.stop()


@pytest.fixture(scope="session")
def served_url():
    with served() as url:
        yield url


@pytest.fixture
def npm_home(tmp_path, monkeypatch):
    """Where the npm servers of the shipped configs keep their data."""
    (tmp_path / "folder").mkdir()
    monkeypatch.setenv("MEMORY_FILE_PATH", str(tmp_path / "memory.jsonl"))
    monkeypatch.setenv("BRAIN_FOLDER", str(tmp_path / "folder"))
    return tmp_path
