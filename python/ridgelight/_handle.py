"""An open terrain, and the reference by which another process opens the same one."""

import hashlib
import json
import os
import socket
import threading
import weakref
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _calls, _native, _worker
from ._arguments import READING_COMMAND, Arguments, with_absolute_paths

# The flags of `open` that a pyramid does not settle.
LASTING_FLAGS = ("memory", "planet-radius", "max-download", "follow-urls", "earth-url")


class Handle:
    """A terrain that is open in this process."""

    def __init__(self, arguments: Arguments, *, is_quiet: bool = False) -> None:
        self.native = _calls.run(lambda call: call.open(arguments.words(READING_COMMAND)), is_quiet=is_quiet)
        self.arguments = Arguments(
            tuple(self.native.inputs), with_absolute_paths(READING_COMMAND, arguments.flags)
        )
        self.info: dict[str, Any] | None = json.loads(self.native.info or "null")
        self.notices = frozenset(self.info["notices"] if self.info else ())
        pyramid = self.native.pyramid
        self._reference = (
            Reference(of_pyramid(pyramid, arguments), _checksum(pyramid))
            if pyramid
            else Reference(self.arguments)
        )
        self._removal: weakref.finalize[[Path, int], Handle] | None = None

    def remove_when_dropped(self, pyramid: Path) -> None:
        self._removal = weakref.finalize(self, _remove, pyramid, os.getpid())

    @property
    def is_temporary(self) -> bool:
        return self._removal is not None

    @property
    def input(self) -> str:
        """One name that opens it."""
        return self._reference.arguments.inputs[0]

    def reference(self) -> "Reference":
        # From now on a worker may need the pyramid, so it stays until the cache wants its room.
        if self._removal:
            self._removal.detach()
        return self._reference

    def run(self, command: str, flags: Arguments, *, is_quiet: bool = False) -> Any:
        """Runs a command on the terrain, and returns the library's answer."""
        words = self.arguments.with_flags(flags.flags).words(command)

        def on_notice(notice: str) -> None:
            if notice not in self.notices:
                _calls.warn(flags.without_temporary_paths(notice))

        try:
            return _calls.run(
                lambda call: _native.run(call, words, self.native), on_notice=on_notice, is_quiet=is_quiet
            )
        except (OSError, ValueError) as error:
            if (message := flags.without_temporary_paths(str(error))) != str(error):
                raise ValueError(message) from None
            raise


@dataclass(frozen=True)
class Reference:
    """Names a terrain without holding any of its heights."""

    arguments: Arguments
    # If the input is a pyramid, this tells it from another that has taken its place.
    checksum: str | None = None

    def open(self) -> Handle:
        """Opens the terrain, unless this process has it open already."""
        with _opening:
            if (handle := _open_handles.get(self)) is None:
                self._check_pyramid()
                budget = None if self.arguments.has("memory") else _worker.memory_budget()
                arguments = self.arguments.with_flags([("memory", f"{budget}B")] if budget else [])
                handle = _open_handles[self] = Handle(arguments, is_quiet=True)
                _recent_handles.append(handle)
            return handle

    def _check_pyramid(self) -> None:
        if self.checksum is None:
            return
        path, where = self.arguments.inputs[0], f"the process on {socket.gethostname()}"
        try:
            checksum = _checksum(Path(path))
        except OSError as error:
            raise type(error)(
                f"{where} cannot see the terrain's pyramid, {path} ({error.strerror}): put it on a disk that "
                "all workers share, with ridgelight.build(source, output) or RIDGELIGHT_CACHE"
            ) from None
        if checksum != self.checksum:
            raise OSError(
                f"{where} sees another pyramid at {path} than the one that was opened: open it again"
            )


_opening = threading.Lock()
_open_handles: weakref.WeakValueDictionary[Reference, Handle] = weakref.WeakValueDictionary()
# These stay open between a worker's tasks.
_recent_handles: deque[Handle] = deque(maxlen=4)


def shared(handle: Handle) -> Reference:
    """Returns the handle's reference, which in this process leads back to the handle itself."""
    _open_handles[handle.reference()] = handle
    return handle.reference()


def of_pyramid(pyramid: Path, arguments: Arguments) -> Arguments:
    """Returns the arguments that open the pyramid that was built with `arguments`."""
    return Arguments(
        (os.path.abspath(pyramid),), tuple(flag for flag in arguments.flags if flag[0] in LASTING_FLAGS)
    )


def _checksum(pyramid: Path) -> str:
    """A pyramid ends with its coarsest tile and its description, which depend on all the rest."""
    with pyramid.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - (1 << 16)))
        return f"{size}-{hashlib.sha256(file.read()).hexdigest():.16}"


def _remove(pyramid: Path, owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError):
            pyramid.unlink()
