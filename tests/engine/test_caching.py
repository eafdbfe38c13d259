import errno
import importlib.util
import sys

import numba
import pytest
from numba.core import event

from evofeat.engine.kernels import caching


class Project:
    """A kernel and its callee in a folder, loaded afresh each time, as by a new process."""

    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "__pycache__"
        (folder / "kernel.py").write_text("def triple(x):\n    return 3 * x\n")
        (folder / "callee.py").write_text("")

    def compiles(self, kind=numba.float64):
        caching._surroundings.cache_clear()
        spec = importlib.util.spec_from_file_location("kernel", self.folder / "kernel.py")
        module = importlib.util.module_from_spec(spec)
        with (
            pytest.MonkeyPatch.context() as patch,
            event.install_recorder("numba:run_pass") as seen,
        ):
            patch.setitem(sys.modules, "kernel", module)
            spec.loader.exec_module(module)
            triple = caching.compiled(module.triple, kind(kind), numba.cfunc)
        assert triple.ctypes(2) == 6
        return bool(seen.buffer)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    return Project(tmp_path)


def test_the_cache_spares_compiling_until_any_source_changes(project):
    assert [project.compiles(), project.compiles()] == [True, False]
    (project.folder / "callee.py").write_text("# edited\n")
    assert project.compiles()


def test_each_signature_has_files_of_its_own(project):
    """Processes that share an index can leave it pointing at the other's code."""
    assert project.compiles(numba.float32)
    assert project.compiles(numba.float64)
    assert len(list(project.cache.glob("*.nbi"))) == 2


DAMAGE = {
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:40]),
    "a byte changed": lambda path: path.write_bytes(b"!" + path.read_bytes()[1:]),
    "deleted": lambda path: path.unlink(),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc", "sha256"])
def test_a_damaged_cache_is_compiled_again_and_mended(project, suffix, damage):
    project.compiles()
    [path] = project.cache.glob(f"*.{suffix}")
    DAMAGE[damage](path)
    assert [project.compiles(), project.compiles()] == [True, False]


def test_a_full_disk_only_costs_time(project, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.replace", refuse)
    assert [project.compiles(), project.compiles()] == [True, True]


def test_no_folder_need_be_writable(project, monkeypatch):
    # A file in the way of each cache folder stands for a read-only install, even to root.
    project.cache.touch()
    for name in ["HOME", "XDG_CACHE_HOME"]:
        monkeypatch.setenv(name, str(project.cache))
    assert [project.compiles(), project.compiles()] == [True, True]
