"""The gate's verdict in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from brainsweep.report import gate_words, safe
from brainsweep.report.gate_report import GateReport
from brainsweep.report.terminal import say

_COLOURS = {0: "green", 1: "red", 3: "yellow"}


def print_gate(report: GateReport, console: Console) -> None:
    say(console, gate_words.title(report), f"bold {_COLOURS[report.exit_code]}")
    for reason in gate_words.reasons(report):
        say(console, f"  {reason}")
    for grid in gate_words.grids(report):
        print_grid(grid, console)
    console.line()
    for note in gate_words.footnotes(report):
        say(console, note)


def print_grid(grid: gate_words.Grid, console: Console) -> None:
    table = Table(
        *(Column(name, overflow="fold") for name in grid.header),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for row in grid.rows:
        table.add_row(*(Text(safe.terminal(cell)) for cell in row))
    console.line()
    console.print(table)
