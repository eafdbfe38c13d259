import pytest
from hypothesis import settings

# Seeded and untimed, so that a property test gives the same verdict on every machine.
settings.register_profile(
    "evofeat", derandomize=True, deadline=None, database=None, max_examples=60
)
settings.load_profile("evofeat")


@pytest.fixture(scope="module")
def scheduler():
    """The address of a real Dask scheduler with two worker processes, on loopback."""
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as cluster:
        yield cluster.scheduler_address
