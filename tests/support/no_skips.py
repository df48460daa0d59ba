"""A pytest plugin for where every program is installed, as in CI: there a skip is a failure."""

import pytest

# The reference files are no part of the repository, so nothing can install them.
ALLOWED = "../shared"


def _fail_if_skipped(report):
    if report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if ALLOWED not in reason:
            report.outcome = "failed"
            report.longrepr = f"No test may be skipped here. {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))
