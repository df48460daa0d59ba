"""The gate's verdict as files for CI."""

from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from brainsweep.display import safe
from brainsweep.display.formatting import Grid
from brainsweep.errors import InputError
from brainsweep.gate import wording
from brainsweep.gate.report import CaseLine, GateReport, SuiteLine
from brainsweep.gate.rules import ALARMS

# XML allows neither of these, and they are not control characters.
_NOT_XML = {0xFFFE: r"\ufffe", 0xFFFF: r"\uffff"}


def write_gate_files(
    report: GateReport, *, junit: Path | None, markdown: Path | None, json: Path | None
) -> None:
    forms: list[tuple[Path | None, Callable[[GateReport], str]]] = [
        (junit, as_junit),
        (markdown, as_markdown),
        (json, GateReport.as_json),
    ]
    for path, form in forms:
        if path is None:
            continue
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{form(report)}\n", encoding="utf-8")
        except OSError as error:
            cause = f"{error.strerror}. The verdict is stored: `brainsweep gate` writes it again"
            raise InputError(cause, path) from None


def as_markdown(report: GateReport) -> str:
    def bullets(lines: list[str]) -> str:
        return "\n".join(f"- {safe.markdown(line.replace('`', ''))}" for line in lines)

    def table(grid: Grid) -> str:
        cells = [map(safe.markdown, row) for row in grid.rows]
        rows = [grid.header, ["---"] * len(grid.header), *cells]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    parts = [
        f"### {safe.markdown(wording.title(report))}",
        bullets(wording.reasons(report)),
        *map(table, wording.grids(report)),
        bullets(list(wording.footnotes(report))),
    ]
    return "\n\n".join(filter(None, parts))


def as_junit(report: GateReport) -> str:
    """A test for each case and model, one for each model's suite, and one for the verdict.

    The file holds a failure or an error exactly when the gate's exit code is not 0.
    """
    root = Element("testsuites", name="brainsweep")
    suites = {}
    for line in report.suites:
        suites[line.model] = suite = SubElement(root, "testsuite", name=_inert(line.model))
        _add_test(suite, "whole suite", _outcome(line, report))
    for case in report.cases:
        _add_test(suites[case.model], case.case_id, _outcome(case, report))
    undecided = ("error", " ".join(report.reasons)) if report.exit_code == 3 else None
    _add_test(SubElement(root, "testsuite", name="gate"), "verdict reached", undecided)

    totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for element in (root, *root):
        for total, tag in totals.items():
            element.set(total, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True).decode()  # type: ignore[no-any-return]


def _outcome(line: CaseLine | SuiteLine, report: GateReport) -> tuple[str, str] | None:
    if line.status in ALARMS:
        message = wording.alarm(line)
        return ("skipped", f"Accepted: {message}") if report.accepted else ("failure", message)
    if line.status in ("unconfirmed", "ungraded", "no_baseline"):
        return "skipped", line.status.replace("_", " ")
    return None


def _add_test(suite: Element, name: str, outcome: tuple[str, str] | None) -> None:
    test = SubElement(suite, "testcase", classname=suite.attrib["name"], name=_inert(name))
    if outcome:
        tag, message = outcome
        SubElement(test, tag, message=_inert(message)).text = _inert(message)


def _inert(text: str) -> str:
    return safe.terminal(text).translate(_NOT_XML)
