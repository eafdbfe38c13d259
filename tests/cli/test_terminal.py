import json
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evofeat.cli.terminal import Terminal, printable

HOSTILE = "\x1b[2J[bold]w:smile:\x1b]0;title\x07\u202e"


@given(st.text())
def test_printable_text_holds_no_control_character(text):
    assert not {unicodedata.category(each) for each in printable(text)} & {"Cc", "Cs", "Zl", "Zp"}


def test_ordinary_text_is_left_alone():
    assert printable("größe [cm] 東京 \\ 'x'") == "größe [cm] 東京 \\ 'x'"


@pytest.mark.parametrize(
    "line",
    [
        "construct odd.csv --target size --folds 2 --generations 3",
        "construct odd.csv --target size --folds 0 --generations 3 --method interval",
        "select odd.csv --target size --folds 0",
        "redundancy odd.csv --generations 3",
        "construct odd.csv --target w",
    ],
)
def test_names_and_labels_stay_text(evofeat, boxes, line):
    odd = boxes.rename(columns={"width": HOSTILE}).replace({"size": {"large": HOSTILE}})
    odd.to_csv("odd.csv", index=False)
    _, out, err = evofeat(line)
    assert "[bold]w:smile:" in out + err
    assert not set("\x1b\x07\u202e") & set(out + err)


def test_json_is_strict_whatever_the_numbers(capsys):
    Terminal().json({"a": np.array([1.5, np.nan]), "b": (np.int64(2), -np.inf), "c": HOSTILE})
    out = capsys.readouterr().out
    assert out.isascii()
    assert json.loads(out) == {"a": [1.5, None], "b": [2, None], "c": HOSTILE}


def test_a_long_table_says_how_much_it_left_out(capsys):
    Terminal().table(["n"], [[str(n)] for n in range(10)], "r", at_most=3)
    assert capsys.readouterr().out.splitlines()[2:] == [
        "  0",
        "  1",
        "  2",
        "  and 7 more, which --json lists",
    ]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_exported_code_is_exact_unless_it_would_drive_a_terminal(capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    query = f'SELECT\n  "{HOSTILE}"\n'
    Terminal().source(query)
    out, err = capsys.readouterr()
    assert out == (f'SELECT\n  "{printable(HOSTILE)}"\n' if is_terminal else query)
    assert ("-o FILE" in err) == is_terminal
