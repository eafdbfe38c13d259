"""Brings the fields of an older file up to the current version, one version at a time.

A migration sees parsed JSON that nobody has checked, and leaves what it does not recognise for the
current version's checks to refuse. It names no class, because the format that it reads is fixed.
"""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def _from_version_1(fields: Json) -> Json:
    """Version 1 knew only classes, so a head had no need to name its loss."""
    if isinstance(head := fields.get("head"), dict):
        return {**fields, "head": {**head, "loss": "log_loss"}}
    return fields


_MIGRATIONS: dict[int, Callable[[Json], Json]] = {1: _from_version_1}


def migrated(fields: Json) -> Json:
    while type(version := fields.get("version")) is int and version in _MIGRATIONS:
        fields = {**_MIGRATIONS[version](fields), "version": version + 1}
    return fields
