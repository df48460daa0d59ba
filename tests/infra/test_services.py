import sys

import psutil
import pytest

from infra.services import Service, ServiceError

PARENT_OF_A_SLEEPER = """
import subprocess, time
child = subprocess.Popen(["sleep", "120"], start_new_session=True)
print(child.pid, flush=True)
time.sleep(120)
"""


def service(program, log):
    return Service(
        [sys.executable, "-c", program],
        log=log,
        ready=lambda: log.read_text().strip().isdecimal(),
        exports={},
    )


@pytest.mark.parametrize("end", [Service.stop, Service.kill])
def test_ending_a_service_ends_a_child_in_another_session_too(tmp_path, end):
    with service(PARENT_OF_A_SLEEPER, tmp_path / "parent.log") as parent:
        parent.wait_until_ready()
        child = psutil.Process(int(parent.log.read_text()))

        end(parent)

        assert not psutil.pid_exists(parent.pid)
        assert psutil.wait_procs([child], timeout=30)[1] == [] or child.status() == "zombie"


def test_a_service_that_cannot_start_is_named_with_the_end_of_its_log(tmp_path):
    with (
        service("raise SystemExit('the port is taken')", tmp_path / "minio.log") as broken,
        pytest.raises(ServiceError, match=r"(?s)minio exited with status 1.*the port is taken"),
    ):
        broken.wait_until_ready()
