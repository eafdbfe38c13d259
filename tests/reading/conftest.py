import pytest

from evofeat.reading.dataset import read_dataset
from evofeat.reading.options import ReadOptions, Roles


@pytest.fixture
def read(tmp_path):
    """Read text, bytes or a file. Keywords are options and roles; the target is the last column."""

    def read_content(content, name="data.csv", **settings):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        roles = {key: settings.pop(key) for key in [*settings] if hasattr(Roles, key)}
        roles = Roles(**{"target": "last"} | roles)
        return read_dataset(str(path), roles, ReadOptions(**settings))

    return read_content


@pytest.fixture
def read_column(read):
    """Read some cells as the column ``x`` of a labelled file."""

    def read_cells(cells, **settings):
        rows = "".join(f'"{cell}";{"ab"[n % 2]}\n' for n, cell in enumerate(cells))
        return read("x;y\n" + rows, **{"header": True} | settings)

    return read_cells
