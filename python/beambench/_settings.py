"""Turns Python's values into the settings that --set takes."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from . import _core
from .errors import InputError

StrPath: TypeAlias = str | os.PathLike[str]
Settings: TypeAlias = Mapping[str, Any]


def _literal(key: str, value: object) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return '"on"' if value else '"off"'
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False)
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(_literal(key, item) for item in value) + "]"
    raise InputError(f"{key} must be a number, a text or a list, and not {type(value).__name__}")


def _flatten(settings: Settings, prefix: str) -> Iterator[tuple[str, object]]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def assignments_of(settings: Settings | None, section: str = "") -> list[str]:
    """Give KEY=VALUE for each setting. A key without a dot is in `section`, and nested mappings are sections."""
    if not isinstance(settings, Mapping | None):
        raise InputError('settings must be a dictionary, such as {"crate.samples": 16000}')
    return [
        f"{key if '.' in key or not section else f'{section}.{key}'}={_literal(key, value)}"
        for key, value in _flatten(settings or {}, "")
    ]


def absolute(path: StrPath | None) -> Path | None:
    """Fix a path, so that it still means the same after the script has changed its folder."""
    return None if path is None else Path(path).expanduser().absolute()


def setup_of(
    assignments: list[str] | tuple[str, ...] = (),
    *,
    file: StrPath | None = None,
    backend: str = "auto",
    db: StrPath | None = None,
) -> _core.Setup:
    """Check the settings, and join them with the places where work of the bench begins."""
    return _core.Setup(absolute(file), list(assignments), backend, absolute(db))
