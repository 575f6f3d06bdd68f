import os
import socket

import pytest

from tests.datasets.frames import contents
from tests.generator.jobs.source import Dying, job
from tomatoforge.core.errors import TomatoforgeError
from tomatoforge.generator.jobs import run_job
from tomatoforge.generator.jobs.cluster import Cluster, worker_resources


def test_ray_workers_survive_a_death_and_equal_one_process(tmp_path, monkeypatch, request, unbroken):
    monkeypatch.setenv("PYTHONPATH", str(request.config.rootpath))
    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", '{"CPU": 2, "GPU": 0}')
    monkeypatch.setenv("RAY_memory_monitor_refresh_ms", "0")  # other tests may be filling the memory
    home = os.environ.get("HOME")
    run_job(job(source=Dying(tmp_path)), tmp_path / "out", cluster=Cluster("local", cpus=1))
    assert contents(tmp_path / "out") == unbroken
    assert len(list(tmp_path.glob("2-*"))) == 2 and os.environ.get("HOME") == home


@pytest.mark.parametrize(
    ("nodes", "cpus", "expected"),
    [
        ([{"CPU": 8}, {"CPU": 32, "GPU": 4}, {"CPU": 12, "GPU": 2}], None, (6, 1, 6)),
        ([{"CPU": 2, "GPU": 4}], None, (0, 1, 4)),
        ([{"memory": 1}, {"CPU": 16}, {"CPU": 16}], None, (16, 0, 2)),
        ([{"CPU": 16}], 4, (4, 0, 4)),
    ],
)
def test_one_worker_for_each_gpu_or_else_for_each_node(nodes, cpus, expected):
    needs, workers = worker_resources(nodes, cpus)
    assert (needs["num_cpus"], needs["num_gpus"], workers) == expected


def test_workers_that_cannot_fit_are_an_error_and_not_a_wait():
    with pytest.raises(TomatoforgeError, match="has 9 CPUs"):
        worker_resources([{"CPU": 8}], 9)


def test_an_address_where_nothing_listens_is_refused():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(TomatoforgeError, match="no Ray cluster answers"):
            Cluster(f"127.0.0.1:{ours.getsockname()[1]}")
