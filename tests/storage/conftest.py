import sys

import pytest

from brainsweep.cli.app import main
from brainsweep.storage.store import open_store
from support.minio import minio, minio_process  # noqa: F401


@pytest.fixture
def store(tmp_path):
    return open_store(str(tmp_path / "store"))


@pytest.fixture
def query(store):
    """Rows as tuples, from `store` or another."""

    def rows(sql, source=store):
        with source.database() as database:
            return [tuple(row.values()) for row in database.rows(sql)]

    return rows


@pytest.fixture
def cli(store, tmp_path, monkeypatch, capsys):
    """Runs the command in this process, on `store` unless told otherwise: (code, out, err)."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BRAINSWEEP_STORE", store.location)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["brainsweep", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return (ended.value.code, *capsys.readouterr())

    return run
