"""What is refused before anything runs."""

import re

import pytest
import yaml

from brainsweep.brain.connect import preflight
from brainsweep.cases.prepare import prepare_cases
from brainsweep.config.brain import BrainConfig
from brainsweep.config.load import load_config, make_config
from brainsweep.errors import InputError
from support.sweeps import TWIN

URL = {"url": "http://127.0.0.1:1/mcp"}
QUERY = {"tool": "find", "arguments": {"q": "{{QUERY}}"}}
LIMITED = {"tool": "find", "arguments": {"q": "{{QUERY}}", "n": "{{LIMIT}}"}}


def cases(*paths):
    return prepare_cases(make_config({"cases": list(map(str, paths))})).cases


def case_with_id(folder, source_id):
    document = {"source_id": source_id, "content": "The gate code is <NUMBER_A>."}
    key = {"question_index": 0, "correct_answer": "<NUMBER_A>"}
    fixture = {"documents": [document], "questions": ["Which code?"], "expected_answers": [key]}
    (folder / "case.yaml").write_text(yaml.safe_dump({"test_id": "GATE", "fixture": fixture}))
    return cases(folder / "case.yaml")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"timeout": 5}, "either url or command"),
        (URL | {"command": ["server"]}, "either url or command"),
        ({"url": "localhost:8765"}, "must start with http"),
        ({"command": ["server"], "headers": {"A": "b"}}, "headers go with url"),
        (URL | {"env": {"A": "b"}}, "go with command"),
        (URL | {"serial_write": True}, "serial_writes"),
        (URL | {"missing": "("}, "not a regular expression"),
        (URL | {"search": QUERY | {"result": "hits[."}}, "not a JMESPath"),
        (URL | {"search": QUERY | {"probe": "{{BODY}}"}}, "cannot use {{BODY}}"),
        (URL | {"fetch": QUERY}, "cannot use {{QUERY}}"),
        (URL | {"delete": {"tool": "drop", "arguments": {"all": True}}}, "must use {{SOURCE_ID}}"),
    ],
)
def test_a_bad_setting_is_refused_with_file_line_and_cause(tmp_path, settings, cause):
    (tmp_path / "b.yaml").write_text(yaml.safe_dump({"brain": settings}))
    with pytest.raises(InputError, match=rf"b\.yaml:\d+: .*{re.escape(cause)}"):
        load_config(tmp_path / "b.yaml")


def test_arguments_keep_the_types_that_were_written(tmp_path):
    text = "brain: {command: [s], search: {tool: f, arguments: {q: '{{QUERY}}', k: 3, on: true}}}"
    (tmp_path / "b.yaml").write_text(text)
    arguments = load_config(tmp_path / "b.yaml").brain.search.arguments
    assert arguments == {"q": "{{QUERY}}", "k": 3, "on": True}


@pytest.mark.parametrize(
    ("settings", "needs_one_worker"),
    [
        (URL, False),
        (URL | {"search": LIMITED | {"result": "json"}}, False),
        (URL | {"search": QUERY | {"result": "json", "complete": True}}, False),
        (URL | {"search": QUERY | {"result": "json"}}, True),
        (URL | {"search": LIMITED}, True),
        (URL | {"tools": ["find"]}, True),
        (URL | {"serial_writes": True}, True),
        (URL | {"one_at_a_time": True}, True),
        ({"command": ["server"], "serial_writes": False}, True),
    ],
)
def test_one_worker_is_needed_where_two_would_get_in_each_others_way(settings, needs_one_worker):
    assert BrainConfig(**settings).needs_one_worker == needs_one_worker


async def test_the_built_in_suite_and_the_twin_are_accepted_and_nothing_is_written(server):
    await preflight(server.config(), [*cases(), *cases(TWIN)])
    assert [name for name, _ in server.calls] == ["brain_fetch"]


async def test_a_case_whose_ids_lack_the_token_is_refused_on_a_users_brain_only(server, tmp_path):
    bare = case_with_id(tmp_path, "handbook")
    await preflight(None, bare)
    with pytest.raises(InputError, match=r"case\.yaml: GATE: the source_id handbook lacks"):
        await preflight(server.config(), bare)


async def test_without_a_search_only_cases_that_give_an_id_are_accepted(server, tmp_path):
    del server.tools["brain_search"]
    await preflight(server.config(), cases(TWIN))
    with pytest.raises(InputError, match="has no brain_search"):
        await preflight(server.config(), case_with_id(tmp_path, "KB-{{RUN}}"))


async def test_a_case_written_for_brain_fetch_is_refused_with_other_tools(server, tmp_path):
    server.tools["find"] = server.search
    config = server.config(tools=("find",))
    await preflight(config, case_with_id(tmp_path, "KB-{{RUN}}"))
    with pytest.raises(InputError, match="is written for brain_fetch"):
        await preflight(config, cases(TWIN))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"search": QUERY}, r"no tool find: set brain\.search .*brain_fetch"),
        ({"tools": ("find",)}, r"no tool find: set brain\.tools"),
        ({"tools": ("brain_delete",)}, "brain_delete can write"),
        ({"headers": {"Key": "one\ntwo"}}, "one line of ASCII"),
        ({"delete": {"tool": "brain_delete", "arguments": {"i": "${UNSET}{{ID}}"}}}, "UNSET"),
    ],
)
async def test_a_config_that_does_not_fit_the_server_is_refused(server, settings, cause):
    with pytest.raises(InputError, match=cause):
        await preflight(server.config(**settings), [])
