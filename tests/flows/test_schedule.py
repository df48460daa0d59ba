"""What `schedule` settles before any server starts."""

from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainsweep.errors import InputError
from brainsweep.flows.schedule.timetable import Timetable, timetable
from support.gating import invoke


@pytest.fixture(autouse=True)
def _no_server(store, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    yield
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("1h30m", 5400), (" 2 Hours ", 7200), ("1day 5min", 86700)]
)
def test_intervals_are_read_as_people_write_them(text, seconds):
    assert timetable(None, text, "europe/oslo") == Timetable(timedelta(0, seconds), "Europe/Oslo")


@given(st.integers(1, 366 * 86400))
def test_an_interval_is_shown_in_a_form_that_reads_back(seconds):
    every = Timetable(timedelta(seconds=seconds), "UTC")
    assert timetable(None, str(every).split()[1], "UTC") == every


@pytest.mark.parametrize("text", ["", "0", "-5m", "1.5h", "5ms", "1month", "h", "9" * 5000, "400d"])
def test_what_is_no_interval_is_refused(text):
    with pytest.raises(InputError, match="no interval"):
        timetable(None, text, "UTC")


@pytest.mark.parametrize(
    ("config", "arguments", "cause"),
    [
        ("", [], "one of --cron"),
        ("", ["--cron", "0 2 * * *", "--every", "1h"], "one of --cron"),
        ("", ["--every", "1h", "--timezone", "Mars/Olympus"], "IANA"),
        (None, ["--every", "1h"], "needs a config file"),
        ("name: a/b", ["--every", "1h"], "in the name"),
        ("webhook_env: NEVER_SET", ["--every", "1h"], "NEVER_SET is not set"),
        ("cases: [missing.yaml]", ["--every", "1h"], r"missing\.yaml"),
        (None, ["remove", "nightly"], "no schedule is named"),
    ],
)
def test_bad_input_is_refused_at_once(config, arguments, cause):
    if config is not None:
        Path("brainsweep.yaml").write_text(config)
    with pytest.raises(InputError, match=cause):
        invoke("schedule", *arguments)


def test_listing_starts_no_server_where_none_has_ever_run():
    assert invoke("schedule", "list", "--json").stdout == "[]\n"
