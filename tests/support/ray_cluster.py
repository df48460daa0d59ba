"""A real Ray cluster of two nodes on loopback.

with ray_cluster(tmp_path) as cluster:
    brainsweep("run", "--ray-address", cluster.address, cwd=tmp_path, env=cluster.exports)
    cluster.nodes[1].kill()
"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT))

from infra.services import ray_cluster  # noqa: E402

__all__ = ["ROOT", "ray_cluster"]
