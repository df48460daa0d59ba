"""The shipped configs, against the servers that they are for."""

import asyncio
import json

import pytest
import yaml

from brainsweep.brain.connect import open_brain, preflight
from brainsweep.errors import InputError
from support.brains import NO_NOISE, all_planted, example, fetch, gate_fixture, id_of, search
from support.cli import brainsweep, sql
from support.sweeps import TWIN, planned

AT_ONCE = 20
SEARCH_CASE = """
test_id: GATE-001
fixture:
  documents:
    - {source_id: "KB-{{RUN}}-A", title: Parking, content: "The gate code is <NUMBER_A>."}
  questions: [gate code]
  expected_answers:
    - {question_index: 0, correct_answer: <NUMBER_A>, required_source_ids: ["KB-{{RUN}}-A"]}
"""


@pytest.fixture(params=["served", "server-memory", "server-filesystem"])
def real(request, npm_home):
    if request.param == "served":
        return request.param, example("served", url=request.getfixturevalue("served_url"))
    return request.param, example(request.param)


@pytest.fixture(params=["twin", "reference"])
def case(request):
    if request.param == "twin":
        return TWIN
    return request.getfixturevalue("shared") / "cases" / "ISO-005.txt"


async def sweep_on(config, case, folder, **settings):
    brain = config.model_dump(exclude_unset=True)
    swept = planned(
        folder / "store", case, repetitions=AT_ONCE, concurrency=AT_ONCE, brain=brain, **settings
    )
    await preflight(config, [each.case for each in swept.plan.cases])
    return await swept.work()


async def test_twenty_repetitions_at_once_all_pass_and_nothing_deletable_stays(
    real, case, npm_home
):
    name, config = real
    swept = await sweep_on(config, case, npm_home)
    trials = swept.trials
    assert [(trial["status"], trial["error"]) for trial in trials] == [("passed", None)] * AT_ONCE
    assert len({trial["expected_answer"] for trial in trials}) == AT_ONCE
    ids = sorted(id_of(record.fixture) for record in swept.store.fixtures(swept.plan.run_id))
    if name == "server-memory":
        assert (npm_home / "memory.jsonl").read_text() == ""
    elif name == "server-filesystem":
        assert sorted(file.stem for file in (npm_home / "folder").iterdir()) == ids
    else:
        async with open_brain(config) as brain:
            server = await brain.server()
            assert [await server.fetch(source_id) for source_id in ids] == [None] * AT_ONCE


async def test_with_twenty_fixtures_planted_a_search_finds_only_the_models_own(real):
    name, config = real
    query = "KB-" if name == "server-filesystem" else "gate code"
    fixtures = [gate_fixture(slot) for slot in range(AT_ONCE)]
    async with open_brain(config) as brain, all_planted(brain, fixtures) as scopes:
        results = await asyncio.gather(*(search(scope, query, limit=1) for scope in scopes))
        assert (await fetch(scopes[0], "no/such page")).source_ids == ()
    assert [result.source_ids for result in results] == [(id_of(f),) for f in fixtures]
    stay = sorted(map(id_of, fixtures)) if name == "server-filesystem" else []
    assert sorted(brain.left_behind) == stay


@pytest.mark.parametrize("real", ["served", "server-memory"], indirect=True)
async def test_a_case_that_must_search_passes_with_two_models_on_each_fixture(real, npm_home):
    (npm_home / "case.yaml").write_text(SEARCH_CASE)
    models = ["baseline/retriever", "baseline/paster"]
    swept = await sweep_on(real[1], npm_home / "case.yaml", npm_home, model=models)
    assert [trial["status"] for trial in swept.trials] == ["passed"] * 2 * AT_ONCE
    results = swept.rows("SELECT content FROM messages WHERE role = 'tool'")
    assert [len(json.loads(row["content"])["hits"]) for row in results] == [1] * 2 * AT_ONCE


async def test_server_memorys_own_tools_go_to_the_executor_without_other_fixtures(npm_home):
    fixtures = [gate_fixture(slot) for slot in range(3)]
    config = example("own-tools")
    async with open_brain(config) as brain, all_planted(brain, fixtures) as (scope, *_):
        assert [tool.name for tool in scope.tools] == ["search_nodes", "open_nodes"]
        assert "query" in scope.tools[0].parameters["properties"]
        result = await scope.call("search_nodes", {"query": "gate"})
        assert (await scope.call("search_nodes", {"words": 3})).is_error
        assert (await scope.call("read_graph", {})).is_error
    assert [entity["name"] for entity in json.loads(result.text)["entities"]] == [
        id_of(fixtures[0])
    ]
    assert result.source_ids == (id_of(fixtures[0]),)


async def test_a_tool_that_the_server_says_can_write_is_refused(npm_home):
    with pytest.raises(InputError, match="add_observations can write"):
        await preflight(example("own-tools", tools=("add_observations",)), [])


async def test_the_users_entities_outlive_a_run_and_can_be_read(npm_home):
    theirs = {"type": "entity", "name": "Canteen", "entityType": "place", "observations": ["Soup"]}
    (npm_home / "memory.jsonl").write_text(json.dumps(theirs))
    config = example("server-memory")
    async with open_brain(config) as brain, brain.plant(gate_fixture(0), NO_NOISE) as scope:
        assert (await search(scope, "soup")).source_ids == ("Canteen",)
    assert json.loads((npm_home / "memory.jsonl").read_text()) == theirs


@pytest.mark.stack
def test_the_run_command_uses_server_memory_and_leaves_it_empty(npm_home, lingering):
    brain = example("server-memory").model_dump(mode="json", exclude_unset=True)
    (npm_home / "brainsweep.yaml").write_text(yaml.safe_dump({"brain": brain}))
    flags = ["-n", AT_ONCE, "--concurrency", AT_ONCE, "--workers", 2]
    done = brainsweep("run", TWIN, *flags, cwd=npm_home, env=lingering)
    assert done.returncode == 0, done.stderr
    rates = sql("SELECT passes, errors FROM pass_rates", cwd=npm_home)
    assert rates == [{"passes": AT_ONCE, "errors": 0}]
    assert (npm_home / "memory.jsonl").read_text() == ""
