"""Calibration trusts the key. These solve the computed cases afresh, from the documents' text."""

import csv
import json
import re
from datetime import datetime, timedelta

import pytest

from brainsweep.cases.load import SUITE, load_case
from support.fixtures import fixture_of

DATE = r"\d+ [A-Z]\w+ \d{4}"


def day(text):
    return datetime.strptime(text, "%d %B %Y")


def number(pattern, text):
    return int(re.search(pattern, text)[1])


def rows(text):
    return [line.split(" | ") for line in text.split("\n") if " | " in line][1:]


def gates_total(text, _):
    return sum(map(int, re.findall(r"counted (\d+)", text)))


def longer_tunnel(text, _):
    found = re.findall(r"The (\w+) tunnel is ([\d.]+) (kilo)?metres", text)
    return max(found, key=lambda one: float(one[1]) * (1000 if one[2] else 1))[0]


def hives(text, _):
    return sum(row[1:] == ["marked", "active"] for row in rows(text))


def invoices(text, question):
    theatre = re.search(r"the (\w+) theatre", question)[1]
    billed = dict(re.findall(rf"Invoice (\w+) bills the {theatre} theatre (\d+)", text))
    del billed[re.search(r"Invoice (\w+) to .* cancelled", text)[1]]
    return sum(map(int, billed.values()))


def second_cargo(text, _):
    return sorted(rows(text), key=lambda row: int(row[2]) - int(row[1]))[1][0]


def bay(text, _):
    light, heavy, bonded_light, bonded_heavy = re.findall(r"to bay (\w+)", text)
    weight, supplier = re.search(r"weighs (\d+) kg and was sent by (\w+)", text).groups()
    bays = (bonded_light, bonded_heavy) if f"{supplier} is bonded" in text else (light, heavy)
    return bays[int(weight) >= 50]


def rescuer(text, _):
    lists = {part.partition("\n")[0].split()[3]: set(part.split("\n")[1:]) for part in parts(text)}
    [name] = lists["first"] & lists["winch"] - lists["on"]
    return name


def mask(text, question):
    held = dict(re.findall(r"case (\w+) (?:held )?the (\w+) mask", text))
    days = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]
    swaps = re.findall(r"(\w+) (\d\d):00: swapped the contents of (\w+) and (\w+)", text)
    for _, _, one, other in sorted(swaps, key=lambda swap: (days.index(swap[0]), swap[1])):
        held[one], held[other] = held[other], held[one]
    return held[re.search(r"in case (\w+)", question)[1]]


def toll(text, _):
    return number(re.search(r"(\w+ book) governs every toll", text)[1] + r".*\n.* is (\d+)", text)


def minutes(text, _):
    return number(r"(\d+) hours", text) * 60


def wifi(text, _):
    return max((day(when), name) for when, name in re.findall(rf"({DATE}).* named (\w+)", text))[1]


def in_force(terms, question):
    asked = day(re.search(DATE, question)[0])
    return max((day(start), value) for start, value in terms if day(start) <= asked)[1]


def harbour_master(text, question):
    terms = re.findall(rf"(\w+ \w+) (?:became|took).* on ({DATE})", text)
    return in_force([(start, name) for name, start in terms], question)


def due(text, _):
    term = timedelta(number(r"(\d+) days", text), weeks=number(r"(\d+) weeks", text))
    return f"{day(re.search(DATE, text)[0]) + term:%d %B %Y}".lstrip("0")


def stall(text, question):
    revoked = re.search(r"revoked (\w+)", text)[1]
    terms = re.findall(rf"bylaw (?!{revoked}).*\n.*From ({DATE}).* costs (\d+)", text)
    return in_force(terms, question)


def rolls(text, _):
    return number(r"(\d+) dozen", text) * number(r"dozen is (\d+)", text)


def crate(text, question):
    title = re.search(r"title (\w+)", question)[1]
    table = csv.DictReader(text.split("\n")[1:])
    return next(row["crate"] for row in table if row["title"].startswith(title))


def flow(text, question):
    profiles = json.loads(text.partition("\n")[2])
    profile = profiles[re.search(r"profile (\w+)", question)[1]]
    while "flow" not in profile["limits"] or "disabled" in profile["limits"]:
        profile = profiles[profile["extends"]]
    return profile["limits"]["flow"]


def stop(text, question):
    distance, start = re.search(r"(\d+) stops after (\w+)", question).groups()
    stops = text.split("\n")
    return stops[stops.index(start) + int(distance)]


def parts(text):
    return text.split("\n\n")


SOLVERS = {
    "AGG-001": gates_total,
    "AGG-002": longer_tunnel,
    "AGG-003": hives,
    "AGG-004": invoices,
    "AGG-005": second_cargo,
    "CON-002": toll,
    "CON-003": minutes,
    "CTF-003": rolls,
    "FMT-003": crate,
    "FMT-004": flow,
    "HOP-003": bay,
    "HOP-004": rescuer,
    "HOP-005": mask,
    "RET-006": stop,
    "TMP-001": wifi,
    "TMP-002": harbour_master,
    "TMP-003": due,
    "TMP-004": stall,
}


@pytest.mark.parametrize("case_id", SOLVERS)
def test_the_key_is_what_the_documents_imply(case_id):
    case = load_case(SUITE / f"{case_id}.yaml").case
    for seed in range(40):
        fixture = fixture_of(case, seed)
        text = "\n\n".join(f"{one.title}\n{one.content}" for one in fixture.documents)
        assert fixture.expected[0].answers == (str(SOLVERS[case_id](text, fixture.questions[0])),)
