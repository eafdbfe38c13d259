import json
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from evofeat.cli import main
from evofeat.evaluation import baselines


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def evofeat(capsys, monkeypatch, tmp_path):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(baselines, "N_TREES", 5)

    def run(line, *more):
        code = main([*line.split(), *map(str, more)])
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture
def boxes(tmp_path):
    """boxes.csv, in which a box is large if width * height is, and colour and noise say nothing."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 9, (240, 3)).round(2), columns=["width", "height", "noise"])
    table["colour"] = rng.choice(["red", "blue"], 240)
    table["size"] = np.where(table.width * table.height > 22, "large", "small")
    table.to_csv(tmp_path / "boxes.csv", index=False)
    return table
