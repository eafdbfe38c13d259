"""Brings the fields of an older file up to the current version, one version at a time.

A migration sees parsed JSON that nobody has checked, and leaves what it does not recognise for the
current version's checks to refuse. It names no class, because the format that it reads is fixed.
"""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def _from_version_1(fields: Json) -> Json:
    """Version 1 knew only classes, so a head had no need to name its loss.

    It kept one record of how the training file was written, which only ``evofeat apply`` heeded.
    """
    fields = dict(fields)
    if isinstance(head := fields.get("head"), dict):
        fields["head"] = {**head, "loss": "log_loss"}
    kept = [name for name in ("missing", "decimal", "date_order") if name in fields]
    writing = {name: fields.pop(name) for name in kept} | {"literal": True}
    if isinstance(columns := fields.get("columns"), list):
        fields["columns"] = [c | {"writing": writing} if type(c) is dict else c for c in columns]
    return fields


_MIGRATIONS: dict[int, Callable[[Json], Json]] = {1: _from_version_1}


def migrated(fields: Json) -> Json:
    while type(version := fields.get("version")) is int and version in _MIGRATIONS:
        fields = {**_MIGRATIONS[version](fields), "version": version + 1}
    return fields
