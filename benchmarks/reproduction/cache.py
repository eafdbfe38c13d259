"""Results kept on disk as they arrive, so that an interrupted benchmark resumes."""

import pickle
import sqlite3


class Cache:
    def __init__(self, path):
        # Autocommit with a write-ahead log: every result is kept, and none waits for the disk.
        self.database = sqlite3.connect(path, isolation_level=None, timeout=60)
        self.database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, value BLOB)"
        )

    def get(self, key, compute):
        """The value stored under ``key``, computed and stored first if there is none."""
        found = self.database.execute("SELECT value FROM results WHERE key = ?", [key]).fetchone()
        if found:
            return pickle.loads(found[0])
        value = compute()
        self.database.execute("REPLACE INTO results VALUES (?, ?)", [key, pickle.dumps(value)])
        return value

    def clear(self):
        self.database.execute("DELETE FROM results")
