from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evofeat import Formula, FormulaClassifier, load

BOXES = "construct boxes.csv --target size"
QUICK = "--population-size 100 --generations 5 --folds 2"


def scores(document, metric="accuracy"):
    rows = document["evaluation"]["models"]
    return {(row["model"], row["features"]): row["scores"][metric]["mean"] for row in rows}


def test_it_says_what_it_read_then_prints_the_model_and_scores(evofeat, boxes):
    code, out, err = evofeat(f"{BOXES} --folds 2")
    assert code == 0
    assert err.startswith("Read 240 rows and 5 columns from boxes.csv")
    parts = ["A model of", "score =", "width", "Majority class", "Random forest"]
    assert [out.index(part) for part in parts] == sorted(out.index(part) for part in parts)
    assert "2-fold stratified cross-validation" in out
    assert "\x1b" not in out + err


def test_the_model_printed_is_the_one_saved_and_the_one_python_fits(evofeat, boxes):
    document = evofeat(f"{BOXES} --folds 0 --seed 3 --json -o m.json").json
    twin = FormulaClassifier(random_state=3).fit(boxes.drop(columns="size"), boxes["size"])
    printed = [Formula.parse(each["formula"]) for each in document["formulas"]]
    assert printed == load("m.json").formulas_ == twin.formulas_
    assert document["classifier"]["weights"] == twin.term_weights_.tolist()
    assert document["classifier"]["classes"] == ["large", "small"]
    assert document["evaluation"] is None
    assert document["stopped"] is None


def test_interval_features_solve_balance_scale(evofeat):
    found = scores(evofeat("construct sample:balance-scale --method interval --json").json)
    assert found["tree", "original"] < 0.82
    assert found["tree", "new"] >= 0.97


@pytest.mark.parametrize("method", ["formulas", "augment", "interval", "reduce"])
def test_every_method_saves_and_reports_the_same_for_any_jobs(evofeat, boxes, method):
    line = f"{BOXES} {QUICK} --method {method} -o m.json"
    one = evofeat(f"{line} --jobs 1"), Path("m.json").read_text()
    two = evofeat(f"{line} --jobs 2 --report r.html"), Path("m.json").read_text()
    assert one[0].code == two[0].code == 0
    assert (one[0].out, one[1]) == (two[0].out, two[1])
    assert "Majority class" in Path("r.html").read_text()


def test_the_caps_hold(evofeat, boxes):
    line = f"{BOXES} --folds 0 --json --max-formulas 2 --max-size 3 --functions +,-"
    formulas = evofeat(line).json["formulas"]
    assert 1 <= len(formulas) <= 2
    assert all(each["size"] <= 3 and "*" not in each["formula"] for each in formulas)


def test_finding_nothing_is_said_in_plain_words(evofeat, boxes):
    code, out, _ = evofeat(f"{BOXES} --ignore width,height {QUICK} -o m.json --report r.html")
    assert code == 0
    assert "No formula was found." in out
    assert "Nothing was found." in out or "The formulas do not" in out
    assert load("m.json").formulas_ == []


def test_uneven_classes_show_balanced_accuracy_beside_the_metric(evofeat, boxes):
    boxes.assign(size=boxes.width > 7).to_csv("uneven.csv", index=False)
    out = evofeat(f"construct uneven.csv --target size {QUICK} --metric roc_auc").out
    assert "ROC AUC" in out
    assert "Balanced accuracy" in out


def test_a_test_file_scores_the_saved_model(evofeat, boxes):
    boxes[:160].to_csv("train.csv", index=False)
    boxes[160:][boxes.columns[::-1]].to_csv("test.csv", index=False)
    document = evofeat("construct train.csv --target size --test test.csv -o m.json --json").json
    expected = load("m.json").score(boxes[160:].drop(columns="size"), boxes["size"][160:])
    assert scores(document)["estimator", "original"] == expected
    assert document["evaluation"]["protocol"] == "a separate test set of 80 rows"


def test_groups_stay_together_and_out_of_the_formulas(evofeat):
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.normal(size=(60, 3)), columns=["a", "b", "c"])
    people = people.assign(person=range(60), sick=np.arange(60) % 2)
    visits = pd.concat([people] * 4)
    visits.assign(a=visits.a + rng.normal(0, 1e-3, 240)).to_csv("visits.csv", index=False)
    line = f"construct visits.csv --target sick {QUICK} --json"
    assert scores(evofeat(f"{line} --ignore person").json)["tree", "original"] > 0.85
    grouped = evofeat(f"{line} --group person").json
    assert scores(grouped)["tree", "original"] < 0.7
    assert grouped["data"]["columns"]["number"] == 3


def test_a_leak_is_warned_of_once(evofeat, boxes):
    boxes.assign(price=(boxes["size"] == "large") * 10).to_csv("leaky.csv", index=False)
    outcome = evofeat(f"construct leaky.csv --target size {QUICK} --json")
    assert outcome.err.count("may leak") == 1
    assert "'price'" in outcome.json["warnings"][0]


def test_a_class_of_one_row_and_extreme_values_do_no_harm(evofeat, boxes):
    odd = boxes.assign(width=boxes.width * 1e300, height=boxes.height * 1e-300, flat=1)
    odd.loc[0, "size"] = "unique"
    odd.to_csv("odd.csv", index=False)
    code, out, _ = evofeat(f"construct odd.csv --target size {QUICK}")
    assert code == 0
    assert "fewer rows than there are folds (unique)" in out
