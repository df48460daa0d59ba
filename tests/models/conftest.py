import pytest

from brainsweep import redaction
from brainsweep.models import caller


@pytest.fixture(autouse=True)
def _short_backoff_and_no_secrets(monkeypatch):
    monkeypatch.setattr(caller, "_FIRST_BACKOFF_S", 0.002)
    monkeypatch.setattr(caller, "_LONGEST_BACKOFF_S", 0.02)
    monkeypatch.setattr(redaction, "_secrets", [])
