"""A pytest plugin for where every program is installed, as in CI: there a skip is a failure."""

import pytest

# Nothing can install the reference files, nor history that a clone was made without.
ALLOWED = ("../shared", "a clone without history")


def _fail_if_skipped(report):
    if report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if not any(cause in reason for cause in ALLOWED):
            report.outcome = "failed"
            report.longrepr = f"No test may be skipped here. {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))
