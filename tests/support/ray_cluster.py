"""A real Ray cluster of two nodes on loopback.

with ray_cluster(tmp_path) as cluster:
    brainsweep("run", "--ray-address", cluster.address, cwd=tmp_path, env=cluster.exports)
    cluster.nodes[1].kill()
"""

from infra.services import ray_cluster

__all__ = ["ray_cluster"]
