import runpy
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from evofeat import export, load
from evofeat.exports.sql import DIALECTS


@pytest.fixture
def model(evofeat, boxes):
    evofeat("construct boxes.csv --target size --folds 0 --generations 3 -o m.json")
    return load("m.json")


@pytest.mark.parametrize("language", ["python", "sql", "latex"])
def test_standard_output_holds_the_source_and_nothing_else(evofeat, model, language):
    assert evofeat(f"export m.json --to {language}") == (0, export(model, language), "")


def test_the_sql_runs_and_passes_columns_through(evofeat, model, boxes):
    query = evofeat("export m.json --to sql --dialect sqlite --table boxes --keep noise,size").out
    with closing(sqlite3.connect(":memory:")) as database:
        boxes.to_sql("boxes", database)
        rows = database.execute(f"SELECT size, prediction FROM ({query})").fetchall()
    assert rows == list(zip(boxes["size"], model.predict(boxes.drop(columns="size")), strict=True))


def test_the_python_module_can_go_to_a_file(evofeat, model, boxes):
    assert evofeat("export m.json --to python -o scorer.py").out == ""
    predict = runpy.run_path("scorer.py")["predict"]
    assert list(predict(boxes)) == list(model.predict(boxes.drop(columns="size")))


def test_every_dialect_and_option_of_the_function_has_its_flag(evofeat, model):
    for dialect in DIALECTS:
        written = evofeat(
            f"export m.json --to sql --dialect {dialect} --reasons 2 --all-guards"
        ).out
        assert written == export(model, "sql", dialect=dialect, reasons=2, all_guards=True)
    assert evofeat("export m.json --to sql --check").out == export(model, "sql", check=True)
    evofeat("export m.json --to onnx -o m.onnx")
    assert Path("m.onnx").read_bytes() == export(model, "onnx")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("export m.json --to python -o m.json", "would overwrite the input"),
        ("export m.json --to latex --dialect sqlite", "only for --to sql"),
        ("export m.json --to onnx", "Add -o"),
        ("export boxes.csv --to sql", "boxes.csv"),
        ("export gone.json --to sql", "gone.json"),
    ],
)
def test_a_bad_request_leaves_the_model_alone(evofeat, model, line, message):
    saved = Path("m.json").read_bytes()
    code, out, err = evofeat(line)
    assert (code, out) == (1, "")
    assert message in err
    assert Path("m.json").read_bytes() == saved
