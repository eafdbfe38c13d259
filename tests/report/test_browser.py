"""The page as Chromium draws it."""

import numpy as np
import pandas as pd
import pytest

from evofeat import FormulaClassifier, FormulaRegressor, make_report
from evofeat.cli import main
from evofeat.cli.methods import METHODS

SCRIPT = "<script>console.log(1)</script>"
IMAGE = '"><img src=x.png>'
LONG = "a_very_long_name_" * 4
BOLD = "<b>yes</b>"

SECTIONS = {
    "construct": ["formulas", "computing"],
    "construct formulas": ["formulas", "probabilities", "examples", "computing"],
    "select formulas": ["ranking", "interactions", "groups", "curve"],
    "select interval": ["ranking", "curve"],
    "select subsets": ["ranking", "curve", "front"],
    "select nonredundant": ["ranking", "removed", "curve"],
    "select embedded": ["ranking", "formulas", "curve"],
}
# What sticks out of the window, and the cells and formulas that are wider than their boxes.
MISFITS = """() => [...document.querySelectorAll("main *")].filter(element => {
    const box = element.getBoundingClientRect();
    const is_outside = box.width && (box.left < 0 || box.right > innerWidth);
    const is_cut = element.matches("td, th, .typeset")
        && element.scrollWidth > element.clientWidth + 1 && !element.matches(".spread");
    return is_cut || (is_outside && !element.closest(".typeset, svg svg"));
}).map(element => element.outerHTML.slice(0, 200))"""


def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 9, (240, 3)).round(2), columns=[SCRIPT, IMAGE, "noise"])
    X[LONG] = 2 * X[SCRIPT] + rng.normal(0, 0.5, 240)
    return X, np.where(X[SCRIPT] * X[IMAGE] > 22, BOLD, "no")


@pytest.mark.parametrize(
    ("command", "method"), [(command, method) for command in METHODS for method in METHODS[command]]
)
def test_every_method_gets_a_whole_page_that_fits(show, tmp_path, command, method):
    X, y = table()
    X.assign(**{"</title>": y}).to_csv(tmp_path / "<i>.csv", index=False)
    words = [command, str(tmp_path / "<i>.csv"), "--target", "</title>", "--method", method]
    if method not in ("formulas", "augment"):
        words += ["--population-size", "100", "--generations", "4"]
    if (command, method) in [("select", "interval"), ("select", "subsets"), ("select", "embedded")]:
        words += ["--n-runs", "3"]
    assert main([*words, "--folds", "3", "--report", str(tmp_path / "page.html")]) == 0
    page = show((tmp_path / "page.html").read_text(encoding="utf-8"))

    found = page.eval_on_selector_all("section", "all => all.map(section => section.id)")
    own = SECTIONS.get(f"{command} {method}") or SECTIONS[command]
    assert [name for name in found if name not in ("scatter", "sizes")] == [
        "verdict",
        "comparison",
        *own,
        "repeat",
    ]
    assert page.locator("#comparison tbody tr:has(circle.fold)").count() >= 5
    assert page.locator("script, img, b:text-is('yes')").count() == 0
    assert "</title>" in page.title()
    assert IMAGE in page.text_content("main")
    assert_fits(page)


def assert_fits(page):
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for width in (1200, 700, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(MISFITS) == []


@pytest.mark.parametrize("n_classes", [0, 26])
def test_a_page_for_numbers_or_many_classes_fits(show, n_classes):
    X, _ = table()
    y = X[SCRIPT] * X[IMAGE] + 9 * np.sin(X["noise"])
    y = pd.qcut(y, n_classes, labels=False) if n_classes else y
    model = (FormulaClassifier if n_classes else FormulaRegressor)(random_state=0).fit(X, y)
    page = show(make_report(model, X, y, cv=2).html)
    assert page.locator("#probabilities" if n_classes else "#errors").count() == 1
    assert_fits(page)


def test_a_notebook_shows_the_report_in_a_frame(show):
    X, y = table()
    report = make_report(FormulaClassifier(random_state=0).fit(X, y), X, y, cv=0)
    page = show('<meta charset="utf-8">' + report._repr_html_())
    assert page.locator("section, style").count() == 0
    assert SCRIPT in page.frame_locator("iframe").locator("main").text_content()


def test_a_notebook_shows_the_formulas_typeset(show):
    X, y = table()
    model = FormulaClassifier(random_state=0).fit(X[[SCRIPT, IMAGE]], y)
    page = show('<meta charset="utf-8">' + model._repr_mimebundle_()["text/html"])
    assert page.locator("script, img").count() == 0
    assert {SCRIPT, IMAGE} <= set(page.locator("mi").all_text_contents())
    assert page.locator("math").first.bounding_box()["height"] > 0
    assert BOLD in page.inner_text("pre")
