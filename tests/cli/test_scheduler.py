import pytest
from distributed import Client, get_task_stream

QUICK = "--population-size 100 --generations 5"


@pytest.fixture(scope="module")
def client(scheduler):
    with Client(scheduler, set_as_default=False) as client:
        yield client


@pytest.mark.parametrize(
    ("line", "n_tasks"),
    [
        ("construct boxes.csv --target size --method interval --folds 2", 6),
        ("redundancy boxes.csv", 1),
    ],
)
def test_a_cluster_does_the_runs_and_changes_nothing(evofeat, boxes, client, line, n_tasks):
    local = evofeat(f"{line} {QUICK}")
    with get_task_stream(client) as tasks:
        remote = evofeat(f"{line} {QUICK} --scheduler", client.scheduler.address)
    assert (remote.code, remote.out) == (0, local.out)
    assert len(tasks.data) >= n_tasks
