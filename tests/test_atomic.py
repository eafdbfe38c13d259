import errno
import io

import numpy as np
import pandas as pd
import pytest

import evofeat
from evofeat import atomic
from evofeat.atomic import atomic_write, check_writable, write_text
from evofeat.cli import main


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "out"
    write_text(path, "old")

    def fail_midway():
        with atomic_write(path) as stream:
            stream.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_midway()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_link_and_the_permissions_survive(tmp_path):
    path, link = tmp_path / "out", tmp_path / "link"
    path.touch(mode=0o600)
    link.symlink_to(path)
    write_text(link, "new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_an_input_is_not_overwritten_under_another_name(tmp_path):
    (tmp_path / "in").touch()
    (tmp_path / "alias").hardlink_to(tmp_path / "in")
    with pytest.raises(ValueError, match="would overwrite the input"):
        check_writable(tmp_path / "alias", [tmp_path / "in"])


@pytest.mark.parametrize(("name", "message"), [(".", "is a folder"), ("no/out", "no folder")])
def test_an_impossible_place_is_refused(tmp_path, name, message):
    with pytest.raises(ValueError, match=message):
        check_writable(tmp_path / name)


def test_the_name_of_a_folder_yet_to_be_made_does_not_become_a_file(tmp_path):
    with pytest.raises(ValueError, match="it is a folder"):
        write_text(f"{tmp_path}/results/", "text")
    assert not list(tmp_path.iterdir())


def test_an_output_does_not_join_the_folder_that_is_read(tmp_path):
    check_writable(tmp_path / "model.json", [tmp_path])
    with pytest.raises(ValueError, match="would become a part of the input"):
        check_writable(tmp_path / "scored.parquet", [tmp_path])


def test_a_failure_of_the_input_is_not_blamed_on_the_output(tmp_path):
    with pytest.raises(OSError, match=r"unreadable$"), atomic_write(tmp_path / "out"):
        raise OSError(errno.EIO, "unreadable")


class FullAfterAWhile(io.FileIO):
    def write(self, content):
        if self.tell() >= 100:
            raise OSError(errno.ENOSPC, "No space left on device")
        return super().write(content[:100])


class FullDisk(atomic._Output, FullAfterAWhile):
    """Puts the failure underneath the product's own file."""


FIT = "construct t.csv --target y --folds 0"


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    x, noise = np.random.default_rng(0).normal(size=(2, 100))
    table = pd.DataFrame({"x": x, "y": x > noise})
    table.to_csv(folder / "t.csv", index=False)
    model = evofeat.FormulaClassifier(random_state=0).fit(table[["x"]], table["y"])
    evofeat.save(model, folder / "m.json")
    return folder


@pytest.mark.parametrize(
    "command",
    [
        f"{FIT} -o new.json",
        f"{FIT} --report new.html",
        "export m.json --to python -o new.py",
        *(f"apply m.json t.csv -o new.{suffix}" for suffix in ["csv", "csv.gz", "parquet"]),
    ],
)
def test_every_writer_names_the_file_that_found_no_room(fitted, monkeypatch, capsys, command):
    monkeypatch.chdir(fitted)
    output = fitted / command.split()[-1]
    output.write_text("old")
    before = set(fitted.iterdir())
    monkeypatch.setattr(atomic, "_Output", FullDisk)
    assert main(command.split()) != 0
    message = f"{output.name}: Could not be written (No space left on device). Make room"
    assert message in capsys.readouterr().err
    assert (output.read_text(), set(fitted.iterdir())) == ("old", before)
