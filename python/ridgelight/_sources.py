"""Opens files or an array as a terrain."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import _arrays, _calls, _native
from ._arguments import READING_COMMAND, Arguments, flags_for, path_text
from ._georeference import PLAIN_AXES, Axes
from ._handle import Handle, of_pyramid


def open_source(
    source: Any, output: str | None, transform: Any, keywords: dict[str, Any]
) -> tuple[Handle, Axes]:
    """With no `output`, the pyramid goes in the cache."""
    # rasterio's datasets know their file.
    if hasattr(source, "read_masks"):
        source = source.name
    names = list(source) if isinstance(source, list | tuple | set | Iterator) else [source]
    if not all(isinstance(name, str | os.PathLike) for name in names):
        return _open_array(source, output, transform, keywords)
    if not names:
        raise ValueError("there is no input to read")
    if transform is not None:
        raise TypeError("transform places an array; a file states its own place")
    arguments = Arguments(tuple(map(path_text, names)), flags_for(READING_COMMAND, keywords))
    if output is None:
        return Handle(arguments), PLAIN_AXES
    words = arguments.with_flags([("output", output)]).words("build")
    _calls.run(lambda call: _native.run(call, words, None))
    return Handle(of_pyramid(Path(output), arguments), is_quiet=True), PLAIN_AXES


def _open_array(
    source: Any, output: str | None, transform: Any, keywords: dict[str, Any]
) -> tuple[Handle, Axes]:
    array = _arrays.describe(source, transform, keywords.pop("variable", None), keywords.pop("band", None))
    arguments = Arguments(("array",), flags_for(READING_COMMAND, keywords))
    pyramid = _calls.run(lambda call: call.import_array(array, arguments.words(READING_COMMAND), output))
    handle = Handle(of_pyramid(pyramid, arguments))
    if output is None:
        handle.remove_when_dropped(pyramid)
    return handle, array.axes
