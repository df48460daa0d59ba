"""When a schedule fires."""

import re
from dataclasses import dataclass
from datetime import timedelta
from zoneinfo import available_timezones

from brainsweep.errors import InputError

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = re.compile(r"(\d{1,9})\s*(d(?:ays?)?|h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\s*")
_LONGEST = timedelta(days=366)


@dataclass(frozen=True, slots=True)
class Timetable:
    when: str | timedelta  # a cron line, or an interval
    timezone: str

    def __str__(self) -> str:
        if isinstance(self.when, str):
            return f"{self.when} ({self.timezone})"
        rest, parts = int(self.when.total_seconds()), []
        for unit, seconds in _UNITS.items():
            number, rest = divmod(rest, seconds)
            parts += [f"{number}{unit}"] if number else []
        return f"every {''.join(parts)} ({self.timezone})"


def timetable(cron: str | None, every: str | None, timezone: str) -> Timetable:
    zones = {zone.lower(): zone for zone in available_timezones()}
    if (zone := zones.get(timezone.lower())) is None:
        raise InputError(f"--timezone {timezone!r} is no IANA name, such as UTC or Europe/Oslo")
    if cron is not None and every is None:
        return Timetable(cron, zone)
    if every is not None and cron is None:
        return Timetable(_interval(every), zone)
    raise InputError("give one of --cron '0 2 * * *' and --every 6h")


def _interval(every: str) -> timedelta:
    """A bare number is of seconds, as it is in Prefect."""
    text = every.strip().lower()
    text += "s" if text.isdecimal() else ""
    seconds = sum(int(number) * _UNITS[unit[0]] for number, unit in _PART.findall(text))
    if _PART.sub("", text) or not 0 < seconds <= _LONGEST.total_seconds():
        raise InputError(f"--every {every!r} is no interval from 1s to 366d, such as 30m or 1h30m")
    return timedelta(seconds=seconds)
