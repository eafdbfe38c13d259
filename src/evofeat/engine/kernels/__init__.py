"""Everything that Numba compiles. The kernels check no bounds; ``run`` checks their input."""
