"""Spells keywords as the command's flags. Its own parser then checks them, and supplies the defaults."""

import difflib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from . import _native
from ._inline_files import InlineFile, file_of, is_shapes
from ._times import with_times_spelled

# The flags whose names are no Python keywords, or read badly as such.
RENAMED = {"from": "start", "to": "end"}
# This command has the flags that say how a terrain is read, and no others but `--json`.
READING_COMMAND = "info"

# A flag's name, and its value unless it is a switch.
Argument = tuple[str, str | InlineFile | None]


@dataclass(frozen=True)
class Arguments:
    """A terrain's inputs and some flags. No shell ever sees them."""

    inputs: tuple[str, ...] = ()
    flags: tuple[Argument, ...] = ()

    def words(self, command: str) -> list[str]:
        flags = (
            f"--{name}" if value is None else f"--{name}={value if isinstance(value, str) else value.path()}"
            for name, value in self.flags
        )
        return [command, *flags, "--", *self.inputs]

    def with_flags(self, flags: Iterable[Argument]) -> "Arguments":
        return replace(self, flags=(*self.flags, *flags))

    def inline_files(self) -> list[InlineFile]:
        return [value for _, value in self.flags if isinstance(value, InlineFile)]

    def without_temporary_paths(self, message: str) -> str:
        """Names the keyword in place of each file that was made of its value."""
        for file in self.inline_files():
            message = message.replace(file.path(), f"the {file.name.partition('.')[0]} given")
        return message

    def has(self, flag: str) -> bool:
        return any(name == flag for name, _ in self.flags)


@cache
def keywords_of(command: str) -> dict[str, _native.Flag]:
    """Returns a command's flags by their keywords. Those for reading a terrain belong to `open` alone."""
    taken = {"json"} if command == READING_COMMAND else keywords_of(READING_COMMAND)
    all_flags = {
        RENAMED.get(flag.name, flag.name.replace("-", "_")): flag for flag in _native.flags_of(command)
    }
    return {keyword: flag for keyword, flag in all_flags.items() if keyword not in taken}


def flags_for(command: str, keywords: Mapping[str, Any]) -> tuple[Argument, ...]:
    known = keywords_of(command)
    for keyword in keywords:
        if keyword not in known:
            raise TypeError(f"there is no keyword {keyword!r} here{_advice(keyword, known)}")
    spelled = with_times_spelled(dict(keywords))
    return tuple(
        (known[keyword].name, value)
        for keyword, given in spelled.items()
        for value in _values_of(keyword, known[keyword], given)
    )


def with_absolute_paths(command: str, flags: Iterable[Argument]) -> tuple[Argument, ...]:
    """Makes flags fit for a worker, which may have another working directory."""
    paths = {flag.name for flag in keywords_of(command).values() if flag.is_path}
    return tuple(
        (
            name,
            os.path.abspath(value)
            if name in paths and isinstance(value, str) and os.path.exists(value)
            else value,
        )
        for name, value in flags
    )


def path_text(path: str | os.PathLike[str]) -> str:
    """Expands `~`, as a shell would have."""
    return os.path.expanduser(os.fspath(path))


def _advice(keyword: str, known: Mapping[str, _native.Flag]) -> str:
    if keyword in keywords_of(READING_COMMAND):
        return ": give it to ridgelight.open"
    if known is keywords_of(READING_COMMAND) and keyword in keywords_of("render"):
        return ": give it to the terrain's methods"
    similar = difflib.get_close_matches(RENAMED.get(keyword.rstrip("_"), keyword), known, n=1)
    return f": did you mean {similar[0]!r}?" if similar else ""


def _values_of(keyword: str, flag: _native.Flag, given: Any) -> list[str | InlineFile | None]:
    """Returns the flag's value for each time that it is written."""
    if flag.is_switch:
        if not isinstance(given, int | np.bool_):
            raise TypeError(f"{keyword} is True or False, not {given!r:.40}")
        return [None] if given else []
    if keyword == "layer" and isinstance(given, Mapping):
        return [f"{name}={path_text(path)}" for name, path in given.items()]
    is_several = flag.is_repeated and isinstance(given, list | tuple | set)
    # Bare geometries make one file. Frames of them each keep their own CRS.
    if is_several and is_shapes(given) and not any(hasattr(item, "crs") for item in given):
        is_several = False
    if not flag.is_path:
        return [_text_of(keyword, item) for item in (given if is_several else [given])]
    return [
        path_text(item)
        if isinstance(item, str | os.PathLike)
        else file_of(keyword, item) or _text_of(keyword, item)
        for item in (given if is_several else [given])
    ]


def _text_of(keyword: str, value: Any) -> str:
    if isinstance(value, os.PathLike):
        return path_text(value)
    if hasattr(value, "to_wkt") and keyword.endswith("crs"):
        return str(value.to_wkt())
    if is_shapes(value) and (point := getattr(value, "__geo_interface__", value)).get("type") == "Point":
        value = point["coordinates"]
    if not isinstance(value, np.generic) and hasattr(value, "__array__") and np.size(value) <= 12:
        value = np.asarray(value).tolist()
    if isinstance(value, list | tuple | range):
        return ",".join("" if item is None else _text_of(keyword, item) for item in value)
    if isinstance(value, bool) or not isinstance(value, str | int | float | np.number):
        raise TypeError(f"{keyword} cannot be of the type {type(value).__name__}")
    # A count that was computed as 4.0 is still a count.
    return str(value) if isinstance(value, str) else str(value).removesuffix(".0")
