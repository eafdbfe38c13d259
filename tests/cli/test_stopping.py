"""Searches that would take days, ended by the time limit or by Ctrl-C."""

import signal
import threading
from pathlib import Path

import pytest

from evofeat import load
from evofeat.cli import reading, searching
from evofeat.evaluation.fold import FoldScorer

ENDLESS = "--generations 1000000 --json"
CONSTRUCT = "construct boxes.csv --target size --method interval"


@pytest.fixture
def boxes(boxes, tmp_path):
    """With some wrong labels, so that no formula is perfect and no search ends by itself."""
    boxes.loc[:30, "size"] = "small"
    boxes.loc[31:60, "size"] = "large"
    boxes.to_csv(tmp_path / "boxes.csv", index=False)


@pytest.fixture
def ctrl_c_in_search(monkeypatch):
    hear = searching.Engine._hear

    def hear_and_interrupt(self, progress):
        hear(self, progress)
        if progress.stage == "searching":
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(searching.Engine, "_hear", hear_and_interrupt)


@pytest.fixture(autouse=True)
def _patience(monkeypatch):
    """On a busy machine a stopped search may need longer than a command waits."""
    monkeypatch.setattr("evofeat.cli.supervisor.GRACE_SECONDS", 60)


def test_the_time_limit_gives_the_best_so_far_and_saves_it(evofeat, boxes):
    outcome = evofeat(f"{CONSTRUCT} {ENDLESS} --time-limit 2 --folds 2 -o m.json")
    assert outcome.code == 0
    assert outcome.json["stopped"] == "time_limit"
    assert len(outcome.json["formulas"]) == len(load("m.json").formulas_) == 2
    assert "The time limit cut the search short" in outcome.err


def test_the_time_limit_bounds_redundancy(evofeat, boxes):
    outcome = evofeat(f"redundancy boxes.csv {ENDLESS} --time-limit 2")
    assert (outcome.code, outcome.json["stopped"]) == (0, "time_limit")


def test_a_limit_too_short_for_any_result_is_an_error(evofeat, boxes, monkeypatch):
    monkeypatch.setattr("evofeat.cli.supervisor.GRACE_SECONDS", 0)
    # Held up, or a fast machine could finish each step before the supervisor looks at the clock.
    released = threading.Event()
    monkeypatch.setattr(reading, "read_data", lambda args, **_: released.wait(60))
    code, out, err = evofeat(f"{CONSTRUCT} {ENDLESS} --time-limit 1e-9")
    released.set()
    assert (code, out) == (3, "")
    assert "Raise --time-limit" in err


def test_ctrl_c_prints_the_best_so_far_and_spares_an_old_model(evofeat, boxes, ctrl_c_in_search):
    Path("m.json").write_text("an earlier model")
    outcome = evofeat(f"{CONSTRUCT} {ENDLESS} -o m.json --report r.html")
    assert (outcome.code, outcome.json["stopped"]) == (130, "interrupt")
    assert len(outcome.json["formulas"]) == 2
    assert Path("m.json").read_text() == "an earlier model"
    assert not Path("r.html").exists()


def test_ctrl_c_ends_redundancy_with_the_columns_done(evofeat, boxes, ctrl_c_in_search):
    outcome = evofeat(f"redundancy boxes.csv {ENDLESS} --jobs 1")
    assert outcome.code == 130
    assert [each["column"] for each in outcome.json["columns"]] == ["width"]


def test_ctrl_c_in_the_folds_keeps_the_model_and_the_finished_folds(evofeat, boxes, monkeypatch):
    score, folds = FoldScorer.result, []

    def interrupt_third_fold(self):
        folds.append(self)
        if len(folds) == 3:
            signal.raise_signal(signal.SIGINT)
            while True:
                self.scoring.checkpoint()
        return score(self)

    monkeypatch.setattr(FoldScorer, "result", interrupt_third_fold)
    code, out, _ = evofeat(f"{CONSTRUCT} --generations 3 --jobs 1 -o m.json")
    assert code == 130
    assert "incomplete: 2 of 5 folds" in out
    assert len(load("m.json").formulas_) == 2
