import csv
import io
import json
import subprocess
import sys
from decimal import Decimal

import pytest

from support.history import add_run

HOSTILE = "=1+1\x1b[2J[bold]\x9b\r\u202eé\nend"


def test_runs_lists_the_latest_first_and_says_how_to_finish_it(store, cli):
    add_run(store, {"m": {"A": "PPF"}}, run_id="first")
    add_run(store, {"m": {"A": "PE."}}, run_id="second", name=HOSTILE)
    code, out, _ = cli("runs")
    _, _, second, first, *_, advice = out.splitlines()
    assert (code, "\x1b" in out) == (0, False)
    assert second.split()[-7:] == ["interrupted", "3", "1", "1", "1", "$0.0040", "m"]
    assert first.split()[-7:-2] == ["completed", "3", "3", "2", "0"]
    assert "brainsweep resume second" in advice
    assert "latest 1 of 2 runs" in cli("runs", "--limit", "1")[1]
    assert [run["run_id"] for run in json.loads(cli("runs", "--json")[1])] == ["second", "first"]


def test_an_empty_store_is_no_error(cli):
    code, out, err = cli("runs")
    assert (code, "brainsweep run" in out, "no store at" in err) == (0, True, True)
    assert cli("runs", "--json")[1] == cli("sql", "FROM pass_k", "--format", "json")[1] == "[]\n"
    assert cli("sql", "SELECT model, k FROM pass_k", "--format", "csv")[1] == "model,k\n"
    assert cli("compact")[:2] == (0, "Nothing to merge.\n")


NUMBERS = {
    "170141183460469231731687303715884105727": "170141183460469231731687303715884105727",
    "12345678901234567890.123456789": "12345678901234567890.123456789",
    "0.0000001": "0.0000001",
    "1 / 3": "0.3333333333333333",
    "-5": "-5",
}


def test_numbers_are_exact_in_every_format(cli):
    query = f"SELECT {', '.join(NUMBERS)}"
    assert cli("sql", query)[1].splitlines()[2].split() == list(NUMBERS.values())
    assert cli("sql", query, "--format", "csv")[1].splitlines()[1] == ",".join(NUMBERS.values())
    (row,) = json.loads(cli("sql", query, "--format", "json")[1], parse_float=Decimal)
    assert list(row.values()) == list(map(Decimal, NUMBERS.values()))


def test_json_is_valid_whatever_the_types_and_names(cli):
    query = (
        "SELECT 1 AS a, 2 AS a, 'nan'::DOUBLE AS n, NULL AS z, [{x: 1.5, y: true}] AS l, "
        "MAP {1: 'x'} AS m, TIMESTAMPTZ '2026-01-02 03:04:05+01' AS t"
    )
    assert json.loads(cli("sql", query, "--format", "json")[1]) == [
        {
            **{"a": 1, "a_1": 2, "n": "nan", "z": None, "l": [{"x": 1.5, "y": True}]},
            **{"m": {"1": "x"}, "t": "2026-01-02T02:04:05+00:00"},
        }
    ]


def test_a_models_text_is_inert_in_every_format(store, cli):
    add_run(store, {"m": {"A": "P"}}, trial={"answer": HOSTILE})
    query = 'SELECT answer AS "@head", [answer] FROM trials'
    table, sheet, data = (cli("sql", query, "--format", f)[1] for f in ("table", "csv", "json"))
    assert not set("\x1b\x9b\r\u202e") & set(table + sheet + data)
    assert "[bold]" in table and len(table.splitlines()) == 3
    head, row = csv.reader(io.StringIO(sheet))
    assert head[0] == "'@head" and row[0].startswith("'=1+1")
    assert json.loads(data)[0]["@head"] == HOSTILE


def test_a_long_table_says_that_it_is_cut_and_csv_is_not(cli):
    assert "The first 1,000 rows" in cli("sql", "FROM range(1001)")[1]
    assert "The first" not in cli("sql", "FROM range(1000)")[1]
    assert len(cli("sql", "FROM range(5000)", "--format", "csv")[1].splitlines()) == 5001


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("SELECT model,\n  pas_rate\nFROM pass_rates", ["query:2:", "pass_rate"]),
        ("SELEC 1", ["query:1:", "syntax error"]),
        ("FROM trails", ["query:1:", "trails", "pass_rates, ", "runs, trials"]),
        ("SELECT if(range < 90000, 1, error('late')) FROM range(99000)", ["late"]),
        (" -- nothing", ["the query is empty"]),
        ("SELECT ?", ["query:1:"]),
        ("SELECT \udcff", ["query:1:"]),
        ("SELECT " + "(" * 5000 + "1" + ")" * 5000, ["query:1:"]),
    ],
    ids=range(8),
)
def test_bad_sql_exits_2_with_its_line_and_cause_and_prints_no_rows(cli, query, said):
    code, out, err = cli("sql", "--format", "csv", "--", query)
    assert (code, out) == (2, "")
    assert all(part in err for part in said), err


def test_the_run_flag_narrows_every_view(store, cli):
    add_run(store, {"m": {"A": "PF"}}, run_id="one")
    add_run(store, {"m": {"A": "P"}}, run_id="two")
    count = ("sql", "SELECT count(*) FROM trials", "--format", "csv")
    assert cli(*count, "--run", "o")[1].split()[1] == "2"
    assert cli(*count, "--run", "o", "--run", "t")[1].split()[1] == "3"
    assert cli(*count, "--run", "three")[0] == 2


def test_the_views_can_be_listed_pivoted_and_exported(store, cli, tmp_path):
    add_run(store, {"m": {"A": "PF"}})
    assert {"runs", "messages", "pass_k"} <= set(cli("sql", "SHOW TABLES")[1].split())
    pivot = "PIVOT Pass_Rates ON model USING avg(pass_rate) GROUP BY case_id"
    assert cli("sql", pivot, "--format", "csv")[1] == "case_id,m\nA,0.5\n"
    assert cli("sql", "COPY (SELECT passes FROM runs) TO 'out.csv'")[0] == 0
    assert (tmp_path / "out.csv").read_text() == "passes\n1\n"


def test_compact_says_what_it_did(store, cli):
    add_run(store, {"m": {"A": "PF"}}, run_id="one")
    assert cli("compact", "on")[:2] == (0, "Merged 4 files into 4.\n")


def test_a_query_on_a_folder_loads_no_heavy_library_but_duckdb(store, tmp_path):
    add_run(store, {"m": {"A": "PF"}})
    command = [sys.executable, "-X", "importtime", "-P", "-m", "brainsweep", "sql", "-"]
    done = subprocess.run(
        [*command, "--store", store.location],
        input="SELECT pass_rate FROM model_scores, runs",
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert done.stdout.split()[-1] == "0.5"
    assert loaded & {"duckdb", "pyarrow", "boto3", "numpy", "scipy", "ray"} == {"duckdb"}
