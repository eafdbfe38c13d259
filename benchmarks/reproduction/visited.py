"""All the subsets that ``SubsetRanker`` visits, which are too many to spell out as formulas."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import evofeat


@dataclass(frozen=True)
class Visited:
    """Each subset's ``size`` and ``relevance``, indexed by the engine's hash of its columns.

    The subsets with the lowest hashes are a uniform sample, and the same one in every fold.
    ``columns`` spells out those and the front.
    """

    table: pd.DataFrame
    columns: dict

    def sample(self, n_subsets):
        """The columns and the relevance of each."""
        drawn = self.table.iloc[:n_subsets]
        return [self.columns[key] for key in drawn.index], drawn["relevance"].to_numpy()

    def front(self):
        """The same for the most relevant subset of each size, smallest first."""
        keys = front_keys(self.table)
        return [self.columns[key] for key in keys], self.table["relevance"][keys].to_numpy()


def front_keys(table):
    return table.groupby("size")["relevance"].idxmax().tolist()


def best_of_each_key(tables):
    ranked = pd.concat(tables).sort_values("relevance", ascending=False, kind="stable")
    return ranked[~ranked.index.duplicated()].sort_index()


def pool(folds):
    columns = {key: subset for fold in folds for key, subset in fold.columns.items()}
    return Visited(best_of_each_key([fold.table for fold in folds]), columns)


class RecordingRanker(evofeat.SubsetRanker):
    """Keeps the runs' own tables."""

    def _explore(self, problem):
        results = super()._explore(problem)
        self.tables_ = [result.subsets for result in results]
        return results


def entries_of(ranker):
    runs = [
        pd.DataFrame(
            {
                "size": found["n_columns"],
                "relevance": found["score"],
                "node": found["node"],
                "run": run,
            },
            index=found["key"],
        )
        for run, found in enumerate(table.entries for table in ranker.tables_)
    ]
    return best_of_each_key(runs)


def visited_and_chosen(ranker, n_sampled):
    table = entries_of(ranker)
    wanted = table.loc[[*table.index[:n_sampled], *front_keys(table)]]
    columns = {
        key: columns_of(ranker.tables_[run], node)
        for key, run, node in zip(wanted.index, wanted["run"], wanted["node"], strict=True)
    }
    return Visited(table[["size", "relevance"]], columns), ranker.get_support(indices=True)


def columns_of(table, node):
    leaves = [token for token in table.graph[node] if isinstance(token, int)]
    return np.unique(table.leaf_columns[leaves])
