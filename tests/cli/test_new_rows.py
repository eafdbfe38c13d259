"""A few new rows show less about themselves than the training file did, yet must read alike."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

QUICK = "--folds 0 --generations 3 --population-size 50 -o m.json"


@pytest.fixture
def loans():
    rng = np.random.default_rng(0)
    income, days = rng.integers(1_000, 90_000, 200), rng.integers(0, 365, 200)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    repaid = np.where(income / 250 + days > 360, "yes", "no")
    return pd.DataFrame({"income": income, "day": day, "rate": days % 3 + 0.5, "repaid": repaid})


def scores(evofeat, path):
    outcome = evofeat(f"apply m.json {path} -o out.csv")
    assert outcome.code == 0, outcome.err
    return pd.read_csv("out.csv")["probability_yes"].tolist(), outcome.err


@pytest.mark.parametrize(
    ("decimal", "thousands", "date_format"), [(",", ".", "%d.%m.%Y"), (".", ",", "%m/%d/%Y")]
)
def test_the_training_files_notation_settles_what_new_rows_leave_open(
    evofeat, loans, decimal, thousands, date_format
):
    def write(table, path):
        income = [f"{value:,}".replace(",", thousands) for value in table.income]
        table.assign(income=income).to_csv(
            path, sep=";", decimal=decimal, date_format=date_format, index=False
        )

    write(loans, "train.csv")
    assert evofeat(f"construct train.csv --target repaid {QUICK}").code == 0
    new = loans[loans.day.dt.day <= 12].assign(rate=1)
    write(new, "short.csv")
    new.to_csv("plain.csv", index=False)
    found, notes = scores(evofeat, "short.csv")
    assert found == scores(evofeat, "plain.csv")[0]
    assert "As in training, the decimal mark" in notes
    assert "As in training, the dates in 'day'" in notes
    tested = evofeat("construct train.csv --target repaid --test short.csv --generations 3 --json")
    assert tested.json["evaluation"]["models"][-1]["scores"]["accuracy"]["mean"] > 0.9


def test_apply_says_how_it_read_a_doubtful_cell(evofeat, loans):
    loans.to_csv("train.csv", index=False)
    evofeat(f"construct train.csv --target repaid {QUICK}")
    Path("new.csv").write_text("income;day;rate\n58.830;2024-01-01;1\n5%;2024-01-01;1\n")
    notes = scores(evofeat, "new.csv")[1]
    assert notes.count("Nothing shows whether a point") == 1
    assert notes.count("'5%' is read as 0.05") == 1


@pytest.mark.parametrize("label_place", [0, 1, 3])
def test_rows_without_a_header_may_lack_the_label_wherever_it_stood(evofeat, loans, label_place):
    features = loans.drop(columns="repaid").assign(day=loans.day.dt.day_of_year)
    training = features.copy()
    training.insert(label_place, "repaid", loans.repaid)
    training.to_csv("train.csv", index=False, header=False)
    features.to_csv("new.csv", index=False, header=False)
    evofeat(f"construct train.csv --target {label_place + 1} --max-formulas 1 {QUICK}")
    assert scores(evofeat, "new.csv")[0] == scores(evofeat, "train.csv")[0]
