"""One look for every plot."""

from contextlib import contextmanager

from matplotlib.figure import Figure

PANEL_INCHES = (3.3, 2.5)


@contextmanager
def panels(path, n_rows, n_columns, **sharing):
    """A grid of axes, saved to ``path`` on leaving, with one legend below it."""
    width, height = PANEL_INCHES
    figure = Figure(figsize=(width * n_columns, height * n_rows + 0.3), layout="constrained")
    grid = figure.subplots(n_rows, n_columns, squeeze=False, **sharing)
    yield grid
    entries = {}
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=n_columns + 1, frameon=False
    )
    figure.savefig(path, dpi=80)
