"""The benchmarks are not run here. These keep their workload valid and their arithmetic right."""

import json
import os
import sys
import urllib.error
import urllib.request

import pytest

from benchmarks.harness.endpoint import endpoint
from benchmarks.harness.measure import BenchmarkError, measure
from benchmarks.harness.roles import reply_to
from benchmarks.harness.runs import CASE
from benchmarks.peers import Line, break_even
from support.cli import brainsweep

# As Ray's node does, the parent ignores SIGCHLD, so the child's time is in nobody's rusage.
UNREAPED_CHILD = """
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
ended, held = os.pipe()
if os.fork() == 0:
    while time.process_time() < 0.3:
        pass
    os._exit(0)
os.close(held)
os.read(ended, 1)
"""


def test_a_trial_of_the_workload_passes_in_four_calls(tmp_path):
    roles = ("--model=openai/executor", "--generator=openai/generator", "--judge=openai/judge")
    with endpoint({"executor": 0.05}) as served:
        env = {"OPENAI_BASE_URL": served.url, "OPENAI_API_KEY": "none-is-needed"}
        done = brainsweep("try", CASE, *roles, "--json", cwd=tmp_path, env=env)
        traffic = served.traffic()

    assert done.returncode == 0, done.stderr
    trial = json.loads(done.stdout)
    assert (trial["status"], trial["judge_passed"]) == ("passed", True)
    assert (traffic.calls, traffic.most_in_flight) == (4, 1)
    assert traffic.seconds("generator") + 0.09 < traffic.seconds("executor") < traffic.seconds()


def test_the_scripted_judge_fails_another_trials_password():
    key = {"expected_answers": [{"correct_answer": "bamu", "required_source_ids": ["A"]}]}
    answer = {"answer": "zoti", "source_ids": ["A"]}
    prompt = f"The key:\n{json.dumps(key)}\n\nThe answer:\n{json.dumps(answer)}\n"

    reply = reply_to({"messages": [{"role": "user", "content": prompt}]})

    assert json.loads(reply["content"])["passed"] is False


def test_a_request_outside_the_workload_is_refused():
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hello"}]}).encode()
    with endpoint() as served, pytest.raises(urllib.error.HTTPError, match="400"):
        urllib.request.urlopen(f"{served.url}/chat/completions", body, timeout=60)


def test_the_cpu_time_of_a_child_that_nobody_waits_for_is_counted(tmp_path):
    try:
        cost = measure([sys.executable, "-S", "-c", UNREAPED_CHILD], tmp_path, os.environ)
    except BenchmarkError as refusal:
        if "CPU time" not in str(refusal):
            raise
        pytest.xfail(str(refusal))  # No installation can give a kernel perf events.
    assert cost.cpu_s > 0.28


@pytest.mark.parametrize(
    ("ours", "theirs", "size"),
    [
        (Line(15, 0.25), Line(5, 0.5), 41),
        (Line(1, 1), Line(5, 2), 1),
        (Line(9, 2), Line(5, 2), None),
    ],
)
def test_break_even_is_the_first_size_at_which_we_cost_no_more(ours, theirs, size):
    assert break_even(ours, theirs) == size


def test_a_line_parts_start_up_from_the_cost_per_trial():
    line = Line.through(one_trial=10, trials=101, total=60)
    assert (line.per_trial, line.at(1), line.at(101)) == (0.5, 10, 60)
