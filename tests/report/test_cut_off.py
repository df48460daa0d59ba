"""A model that often runs out of tokens is reported with the setting to raise."""

from brainsweep.report.cut_off import cut_off_advice
from brainsweep.report.one_file import make_report
from support.endpoint import says


async def test_the_setting_is_named_for_the_model_that_needs_it(sweep, endpoint):
    endpoint.scripts["wordy"] = lambda _: says("Well, the", "length")
    swept = await sweep(model=["openai/wordy", "openai/honest"], repetitions=2)

    (line,) = cut_off_advice(swept.store, swept.plan.run_id)

    assert line.startswith("openai/wordy ran out of tokens in 2 of 2 trials")
    assert "raise max_tokens under `parameters`" in line
    for format in ("html", "markdown"):
        assert "max_tokens" in make_report(swept.store, swept.plan.run_id, format)
