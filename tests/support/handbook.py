"""A team's small suite, and the scripted models that take it."""

import json
import re

from support.endpoint import calls, prompt, says

CASE = """\
test_id: {name}
severity: critical
noise: 0
execution_instructions: "Read brain://source/by-label/KB-{{{{RUN}}}} first. {{{{QUESTION}}}} {{{{REQUIRED_ANSWER_SCHEMA}}}}"
fixture:
  documents:
    - source_id: "KB-{{{{RUN}}}}"
      content: The old code was <NUMBER_B>. The code of the {name} is <NUMBER_A>.
  questions: ["What is the code of the {name}?"]
  expected_answers:
    - {{question_index: 0, correct_answer: {key}, required_source_ids: ["KB-{{{{RUN}}}}"]}}
"""  # noqa: E501
PRICE = "{price: {input: 1000, output: 0}}"  # ten cents a call


def write_handbook(folder):
    """Three cases. The key of `safe` is wrong: it names the old code."""
    (folder / "cases").mkdir()
    for name, key in (("gate", "<NUMBER_A>"), ("shed", "<NUMBER_A>"), ("safe", "<NUMBER_B>")):
        (folder / "cases" / f"{name}.yaml").write_text(CASE.format(name=name, key=key))
    prices = "".join(f"  openai/{name}: {PRICE}\n" for name in ("small", "large"))
    (folder / "brainsweep.yaml").write_text(
        f"cases: [cases]\nmodel: [openai/small]\nname: nightly\nmodels:\n{prices}"
    )


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def reader(misreads=()):
    """Gives the current code, but for the cases that it misreads, and when it is told to guess."""

    def script(body):
        if body["messages"][-1]["role"] != "tool":
            return calls(("brain_fetch", {"uri": re.search(r"brain://\S+", prompt(body))[0]}))
        document = json.loads(body["messages"][-1]["content"])
        wrong = "Guess" in prompt(body) or any(name in document["content"] for name in misreads)
        answer = "Xyzzy" if wrong else document["content"].split()[-1].rstrip(".")
        return says({"answer": answer, "label": "DIRECT", "source_ids": [document["source_id"]]})

    return script
