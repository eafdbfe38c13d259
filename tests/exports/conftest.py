import os
import sqlite3
from contextlib import closing

import pytest

from tests.exports.running import Database, Spark


@pytest.fixture(scope="session")
def spark_session(tmp_path_factory):
    if not os.environ.get("EVOFEAT_TEST_SPARK"):
        pytest.skip("Spark is slow to start. Install pyspark, and set EVOFEAT_TEST_SPARK=1.")
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.session.timeZone": "UTC",
    }
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as session:
        yield session


@pytest.fixture(scope="module", params=["postgresql", "duckdb", "sqlite", "spark"])
def database(request):
    if request.param == "spark":
        yield Spark(request.getfixturevalue("spark_session"))
        return
    if request.param == "sqlite":
        connection = sqlite3.connect(":memory:")
    elif request.param == "duckdb":
        connection = pytest.importorskip("duckdb").connect(config={"threads": 1})
    elif address := os.environ.get("EVOFEAT_TEST_POSTGRES"):
        connection = pytest.importorskip("psycopg").connect(address, autocommit=True)
        # Compiling the largest queries takes far longer than running them on a few rows.
        connection.execute("SET jit = off")
    else:
        pytest.skip('No PostgreSQL server. Set EVOFEAT_TEST_POSTGRES="$(.ci/postgres)" for one.')
    with closing(connection):
        yield Database(request.param, connection)
