import os
import sqlite3
from contextlib import closing

import pytest

from tests.exports.running import Database


@pytest.fixture(scope="module", params=["postgresql", "duckdb", "sqlite"])
def database(request):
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
