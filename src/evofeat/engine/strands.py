"""How a sparse design lies in memory, for the kernels that sum over its rows."""

import numpy as np

CELL = np.dtype([("lower", "f4"), ("upper", "f4"), ("column", "i4")], align=True)
"""One row of a strand: its values in a column and in the next."""

STRAND = np.dtype([(name, "i8") for name in ("cells", "start", "step", "has_upper")], align=True)
"""The address of its cells, and its first column. With a step of 0, one cell serves every row."""
