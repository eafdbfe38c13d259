import numpy as np
import pytest
from numpy.testing import assert_allclose

from evofeat import Formula

QUICK = "--population-size 200 --generations 10"


@pytest.fixture
def areas(boxes, tmp_path):
    table = boxes.drop(columns="size").assign(area=boxes.width * boxes.height)
    table.to_csv(tmp_path / "areas.csv", index=False)
    return table


def test_it_lists_the_columns_that_follow_with_short_formulas(evofeat, areas):
    found = {
        each["column"]: each for each in evofeat("redundancy areas.csv --json").json["columns"]
    }
    assert {name for name in found if found[name]["redundant"]} == {"width", "height", "area"}
    assert found["noise"]["score"] < 0.05
    formula = Formula.parse(found["area"]["formula"])
    assert formula.size <= 7
    assert_allclose(formula(areas), areas.area, rtol=1e-3)


def test_the_output_is_the_same_for_any_jobs(evofeat, areas):
    one, two = (evofeat(f"redundancy areas.csv {QUICK} --jobs {n}") for n in (1, 2))
    assert one == two
    assert "3 of 5 columns follow from the others" in one.out
    assert "60 held-out rows" in one.out


def test_a_fit_to_a_few_rows_of_noise_does_not_pass_the_held_out_rows(evofeat):
    noise = np.random.default_rng(0).normal(size=(16, 12))
    np.savetxt("noise.csv", noise, delimiter=",")
    found = evofeat("redundancy noise.csv --column 1 --json").json["columns"][0]
    assert found["training_score"] > 0.9
    assert not found["redundant"]


def test_one_column_with_gaps_can_be_asked_about(evofeat, areas):
    areas.assign(area=areas.area.mask(areas.noise > 7)).to_csv("areas.csv", index=False)
    out = evofeat(f"redundancy areas.csv --column area {QUICK}").out
    assert "area follows from the other columns" in out
    assert "1.000" in out


def test_categories_follow_only_if_each_of_them_does(evofeat, areas):
    cities = np.resize(["Lyon", "Nice", "Bonn", "Kiel", "Pisa"], len(areas))
    countries = np.resize(["France", "France", "Germany", "Germany", "Italy"], len(areas))
    areas[["noise"]].assign(city=cities, country=countries).to_csv("places.csv", index=False)
    found = evofeat("redundancy places.csv --json").json["columns"]
    assert [each["column"] for each in found if each["redundant"]] == ["country"]
    assert found[0]["predicts"].startswith("country == ")


def test_the_target_takes_no_part(evofeat, areas):
    out = evofeat(f"redundancy areas.csv --target area {QUICK}").out
    assert "No column was found to follow from the others" in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--column aera", "'area'"),
        ("--column flat", "set aside (constant)"),
        ("--ignore 1-4", "at least two columns"),
    ],
)
def test_what_cannot_be_explained_is_refused(evofeat, areas, flags, message):
    areas.assign(flat=1).to_csv("areas.csv", index=False)
    code, _, err = evofeat(f"redundancy areas.csv {flags}")
    assert code == 1
    assert message in err
