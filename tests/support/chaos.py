"""A sweep into MinIO with things breaking under it. Tests run it short; the benchmark, in full."""

import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import psutil

from brainsweep.config.load import make_config
from brainsweep.flows.workers.shards import trials_in_flight
from brainsweep.storage.store import open_store
from support.driver import Driver, actors_below, wait_for
from support.sweeps import TWIN

CALLS_A_TRIAL = 4
CONCURRENCY = 8
FLUSH_S = 5
_ROLES = {"model": "openai/honest", "generator": "openai/generator", "judge": "openai/lenient"}


@dataclass
class Tally:
    rows: int
    distinct: int
    passed: int
    with_transcript: int
    nodes: int
    repeated_calls: int
    allowed_calls: int


class Chaos(ExitStack):
    def __init__(self, folder, endpoint, minio, trials, cluster=None):
        super().__init__()
        self.endpoint, self.minio, self.trials, self.cluster = endpoint, minio, trials, cluster
        self._folder = folder
        self._env = endpoint.env | minio.env | (cluster.exports if cluster else {})
        self._where = ["--store", minio.store, "--workers", 2]
        self._where += ["--ray-address", cluster.address] if cluster else []
        self._allowed = 0

    def start(self):
        roles = [part for flag, name in _ROLES.items() for part in (f"--{flag}", name)]
        self.driver = self._command("run", TWIN, "-n", self.trials, *roles)

    def resume(self):
        self.driver = self._command("resume")
        return self.driver

    def reach(self, share):
        """Wait until this share of the trials has been put to the judge."""
        self.driver.until(lambda: self.endpoint.calls["lenient"] >= share * self.trials, "progress")

    def _actor(self, pick):
        hosts = [node.pid for node in self.cluster.nodes if node.alive] if self.cluster else []

        def actors():
            return [one for pid in hosts or [self.driver.process.pid] for one in actors_below(pid)]

        return pick(self.driver.until(actors, "an actor"))

    def kill_actor(self, pick=lambda actors: actors[0]):
        self._actor(pick).kill()
        self._allow(workers=1)

    def freeze_actor(self, seconds, pick=lambda actors: actors[0]):
        """SIGSTOP, and SIGCONT unless it has been replaced meanwhile."""
        actor = self._actor(pick)
        self._allow(workers=1)
        with suppress(psutil.NoSuchProcess):
            actor.suspend()
            time.sleep(seconds)
            actor.resume()

    def kill_compact(self, after):
        """Start `compact` beside the sweep, and kill it this long after it has begun."""
        with Driver("compact", "--store", self.minio.store, cwd=self._folder, env=self._env) as one:

            def began():
                with suppress(psutil.Error):
                    return (
                        one.process.poll() is not None
                        or psutil.Process(one.process.pid).net_connections()
                    )

            wait_for(began, "compact to begin")
            time.sleep(after)

    def kill_node(self):
        self.cluster.nodes[1].kill()
        self._allow(workers=1)

    def kill_driver(self):
        """Returns the seconds until the last call reached the endpoint."""
        self.driver.family()
        self.driver.process.kill()
        killed = time.monotonic()
        self._allow(workers=2)
        wait_for(lambda: not self.driver.survivors(), "its processes to go")
        wait_for(lambda: time.monotonic() > max(killed, *self.endpoint.times[-1:]) + 2, "quiet")
        return max(0.0, self.endpoint.times[-1] - killed)

    def stop_store(self, seconds):
        self.minio.stop()
        time.sleep(seconds)
        self.minio.start()

    def tally(self):
        with open_store(self.minio.store).database() as database:
            (row,) = database.rows(
                """
                SELECT count(*) AS rows, count(DISTINCT trial_id) AS "distinct",
                    count(*) FILTER (passed) AS passed,
                    (SELECT count(*) FROM (
                        SELECT trial_id FROM messages GROUP BY 1 HAVING count(DISTINCT stage) = 3
                    )) AS with_transcript,
                    count(DISTINCT node) AS nodes
                FROM trials
                """
            )
        repeated = self.endpoint.calls.total() - CALLS_A_TRIAL * self.trials
        return Tally(**row, repeated_calls=repeated, allowed_calls=self._allowed)

    def _allow(self, workers):
        """A death may repeat the trials in flight, and the calls of the last seconds."""
        config = make_config(_ROLES | {"concurrency": CONCURRENCY})
        in_flight = workers * trials_in_flight(config, _ROLES["model"], 2)
        now = time.monotonic()
        recent = sum(moment > now - FLUSH_S for moment in list(self.endpoint.times))
        self._allowed += CALLS_A_TRIAL * in_flight + recent

    def _command(self, *arguments):
        return self.enter_context(Driver(*arguments, *self._where, cwd=self._folder, env=self._env))
