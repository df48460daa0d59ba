from pathlib import Path

import pytest

from brainsweep.config.load import load_config, make_config
from brainsweep.config.schema import Config
from support.loading import put, refusal


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def config_of(text, **flags):
    put(Path("brainsweep.yaml"), text)
    return load_config(None, **flags)


def test_no_file_and_a_file_of_comments_both_give_the_defaults():
    assert load_config(None) == config_of("# nothing yet\n") == Config()


def test_flags_override_the_file_unless_they_were_not_given():
    text = "seed: 5\nname: nightly\nmodel: [a/x, a/y]\ntag: easy\n"
    config = config_of(text, seed=0, name=None, model=["a/z"], tag=[])
    assert (config.seed, config.name, config.model, config.tag) == (
        0,
        "nightly",
        ("a/z",),
        ("easy",),
    )


def test_the_store_variable_stands_between_the_file_and_the_flag(monkeypatch):
    monkeypatch.setenv("BRAINSWEEP_STORE", "variable")
    assert config_of("store: file").store == "variable"
    assert config_of("store: file", store="flag").store == "flag"


@pytest.mark.parametrize(
    "text", ["model: a/x", "model: [a/x, a/x]", "models: [a/x]", "models: a/x"]
)
def test_a_model_is_named_alone_or_in_a_list_and_counts_once(text):
    assert config_of(text).model == ("a/x",)


def test_keys_may_be_spelt_as_flags_but_a_model_s_own_names_are_kept():
    config = config_of(
        "\ufeffray-address: h:1\r\nname: 007\r\ngate: yes\r\n"
        "models:\n  my-model:\n    model: openai/x\n    base-url: http://127.0.0.1:1\n"
        "    headers: {X-Team: 007}\n"
        "    parameters: {top-k: 5, top_p: .5, stop: [no, '1', 007], logprobs: false, user: null}\n"
    )
    assert (config.ray_address, config.name, config.gate) == ("h:1", "007", True)
    model = config.models["my-model"]
    assert (model.base_url, model.headers) == ("http://127.0.0.1:1", {"X-Team": "007"})
    assert repr(model.parameters) == repr(
        {"top-k": 5, "top_p": 0.5, "stop": ["no", "1", "007"], "logprobs": False, "user": None}
    )


def test_paths_are_taken_from_the_file_s_folder(tmp_path):
    text = "cases: cases\nstore: ../runs\nbrain: {command: [server, --port, 80]}\n"
    config = load_config(put(Path("team/settings.yaml"), text))
    assert (config.cases, config.store) == ((f"{tmp_path}/team/cases",), f"{tmp_path}/runs")
    assert (config.brain.cwd, config.brain.command[2]) == (f"{tmp_path}/team", "80")
    assert config_of("store: s3://bucket/prefix").store == "s3://bucket/prefix"
    assert make_config(config.model_dump(mode="json")) == config


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed: 1\nconcurency: 2", ":2: unknown key 'concurency'; did you mean 'concurrency'?"),
        ("models:\n  m:\n    base_ulr: x", ":3: unknown key 'base_ulr' in models.m; did you mean"),
        ("brain:\n  url: http://h\n  fetch: {tol: x}", ":3: unknown key 'tol' in brain.fetch; did"),
        ("seed: 1\nbrain: {timeout: 1}", ":2: brain: give either url or command"),
        ("seed: 1\nseed: 2", ":2: duplicate key 'seed', first on line 1"),
        ("max_cost: 1\nmax-cost: 2", ":2: duplicate key: 'max-cost' is 'max_cost'"),
        ("seed: 1\nfail-under: 90", ":2: fail_under must be less than or equal to 1"),
        ("fail_under: nan", ":1: fail_under must be"),
        ("max_cost: 1,5", ":1: max_cost must be a number"),
        ("seed: 99999999999999999999", ":1: seed must be less than"),
        ("model: []", ":1: model must not be empty"),
        ("model: a/x\nmodels: [a/y]", ":2: a list under `models` means `model`"),
        (r'cases: ["cases\01.yaml"]', r": the path 'cases\x001.yaml' holds a NUL"),
        (r'models: {m: {system_file: "prompts\01.md"}}', ": the path"),
        ("seed: [", ":1: broken YAML"),
        ("#" * 1_000_001, ": is over the limit of 1 MB"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_file_is_refused_with_line_and_cause(text, cause):
    assert refusal(config_of, text).startswith(f"brainsweep.yaml{cause}")


@pytest.mark.parametrize(
    "line", ["api_ky: sk-hush-hush", "headers: sk-hush-hush", 'headers: {A: "sk-hush-hush}']
)
def test_a_refusal_never_repeats_a_secret(line):
    assert "hush" not in refusal(config_of, f"models:\n  m:\n    {line}\n")


def test_a_missing_file_and_a_bad_flag_are_input_errors():
    assert refusal(load_config, Path("gone.yaml")) == "gone.yaml: no such file"
    message = refusal(config_of, "repetitions: 2", repetitions=0)
    assert message == "repetitions must be greater than or equal to 1, not 0"
