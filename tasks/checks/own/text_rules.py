"""The own checks that read only the reply: `max_words`, `regex` and `not_regex`."""

import re

from brainsweep.records.own_check import OwnCheck
from brainsweep.tasks.checks.finding import Finding


def check_rules(own: OwnCheck, reply: str) -> Finding:
    found = []
    if own.max_words is not None:
        words = len(reply.split())
        found.append((f"at most {own.max_words} words", f"{words} words", words <= own.max_words))
    if own.regex is not None:
        match = re.search(own.regex, reply)
        found.append((f"a match of {own.regex}", match[0] if match else reply, bool(match)))
    if own.not_regex is not None:
        match = re.search(own.not_regex, reply)
        found.append((f"no match of {own.not_regex}", match[0] if match else "none", not match))
    return finding(own, *min(found, key=lambda one: one[2]))


def finding(own: OwnCheck, expected: str, saw: str, held: bool) -> Finding:
    return Finding(expected, saw) if held else Finding(expected, saw, own.name, own.critical)
