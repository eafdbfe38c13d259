"""The units of the equations' variables. Whatever is not listed is a pure number."""

from collections.abc import Iterable

CHARGE, FIELD = "J/V", "V*s/m^2"
USUAL = {
    "m": "x x1 x2 x3 y1 y2 y3 z z1 z2 r r1 r2 d d1 d2 lambd",
    "kg": "m m1 m2 m_0",
    "s": "t",
    "1/s": "omega omega_0",
    "m/s": "u v w c",
    "m/s^2": "g",
    "m^2": "A",
    "m^3": "V",
    "1/m": "k",
    "1/m^3": "n_0 n_rho",
    "kg/m^3": "rho",
    "K": "T",
    "J": "E_n U",
    "J*s": "h Jz",
    "J/K": "kb",
    "W": "Pwr",
    "Pa": "pr Y",
    "V": "Volt",
    "V/m": "Ef",
    "s/kg": "mu_drift",
    "N*m^2/kg^2": "G",
    CHARGE: "q q1 q2",
    f"{CHARGE}/V": "C",
    f"{CHARGE}/V/m": "epsilon",
    f"{CHARGE}*m": "p_d",
    f"{CHARGE}/m^3": "rho_c_0",
    FIELD: "B Bx By Bz",
    f"J/({FIELD})": "mom",
}


def units_of(columns: Iterable[str]) -> dict[str, str]:
    """The idle columns are lengths, the commonest unit, so that units alone do not expose them."""
    known = {name: unit for unit, names in USUAL.items() for name in names.split()}
    return {name: "m" if name.startswith("idle_") else known.get(name, "1") for name in columns}
