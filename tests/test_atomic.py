import pytest

from evofeat.atomic import atomic_write, check_writable, write_text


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
