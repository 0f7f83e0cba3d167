"""Runs the library's calls so that they show progress, stop on Ctrl+C and give their notices as warnings."""

import os
import sys
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from typing import TypeVar

from . import _native, _worker
from ._notebook import NotebookBar, is_in_notebook

T = TypeVar("T")

POLL_INTERVAL_S = 0.1
# The driver cannot be interrupted while it compiles a kernel. A call that stops later ends on its own.
LONGEST_WAIT_TO_STOP_S = 1.0

# The process whose threads and device the library uses.
_owner: int | None = None
# How often Ctrl+C has stopped Dask's own threads. Their calls get no signal, so they watch this.
interruptions = 0


class Notice(UserWarning):
    """Something that had to be assumed or changed. The command prints the same lines as notes.

    >>> import warnings, ridgelight
    >>> warnings.simplefilter("ignore", ridgelight.Notice)
    """

    __module__ = "ridgelight"


def run(
    work: Callable[[_native.Call], T],
    *,
    on_notice: Callable[[str], None] | None = None,
    is_quiet: bool = False,
) -> T:
    """Runs `work` on another thread, since Python handles signals only while the main one is free.

    Notices go to `on_notice`, or else to `warn`. A quiet call shows neither progress nor notices.
    """
    _refuse_after_fork()
    is_quiet_progress = _worker.share_cores() or is_quiet
    bar = NotebookBar() if is_in_notebook() and not is_quiet_progress else None
    call, outcome = _native.Call(bar is None and not is_quiet_progress), Future[T]()

    def work_to_the_end() -> None:
        try:
            outcome.set_result(work(call))
        except BaseException as error:
            outcome.set_exception(error)

    def give_notices() -> None:
        for notice in [] if is_quiet else call.take_notices():
            (on_notice or warn)(notice)

    started, earlier_interruptions = time.monotonic(), interruptions
    try:
        threading.Thread(target=work_to_the_end, name="ridgelight").start()
        while wait([outcome], POLL_INTERVAL_S).not_done:
            if interruptions != earlier_interruptions:
                raise CancelledError
            if bar:
                bar.show(*call.progress(), time.monotonic() - started)
            give_notices()
    except BaseException:
        call.cancel()
        wait([outcome], LONGEST_WAIT_TO_STOP_S)
        raise
    finally:
        if bar:
            bar.clear()
    give_notices()
    return outcome.result()


def warn(notice: str) -> None:
    """Issues a notice, as coming from the user's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(notice, Notice, stacklevel=level)


def _refuse_after_fork() -> None:
    """A forked process has none of its parent's threads, so a call would wait for them for ever."""
    global _owner
    _owner = _owner or os.getpid()
    if _owner != os.getpid():
        raise RuntimeError(
            "ridgelight was used before this process was forked, and its threads did not come along: "
            "start processes with multiprocessing.get_context('spawn')"
        )
