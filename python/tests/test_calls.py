"""Errors, notices, progress, Ctrl+C and the keywords' types."""

import inspect
import os
import signal
import subprocess
import sys
import threading
import typing
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import nbclient
import nbformat
import numpy as np
import pytest
import ridgelight
from ridgelight import Terrain, _arguments, _terrain

# It would run for hours.
ENDLESS_JOB = "ridgelight.open('sample:rainier').sun_hours('2026-01-01', '2029-12-31', method='rays')"


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda _: ridgelight.open("absent.tif"), FileNotFoundError, "cannot read absent.tif"),
        (lambda _: ridgelight.open(sys.executable), OSError, "cannot read"),
        (lambda _: ridgelight.open([]), ValueError, "no input"),
        (lambda hills: hills.render(haze=99), ValueError, "must be from 0 to 50"),
        (lambda hills: hills.render(hase=1), TypeError, "did you mean 'haze'"),
        (lambda hills: hills.render(top="no"), TypeError, "True or False"),
        (lambda hills: hills.render(sun=object()), TypeError, "sun cannot be"),
        (lambda hills: hills.render(fill_voids=True), TypeError, "give it to ridgelight.open"),
        (lambda hills: hills.render(colors=["#ff0000", "#00ff00"]), ValueError, "one opaque colour"),
        (lambda hills: hills.shadow(), ValueError, "--sun"),
        (lambda hills: hills.sun_hours("2026-02-30"), ValueError, "2026-02-30"),
        (lambda hills: hills.sun_hours("2026-02-03", per="week"), ValueError, "hour, day, month"),
        (lambda hills: hills.sky_view(output="absent/a.tif"), OSError, "cannot write"),
        (lambda hills: hills.sky_view(chunks=0), ValueError, "chunks"),
        (lambda hills: hills.sky_view(chunks=64, output="a.tif"), ValueError, "cannot go with output"),
        (lambda _: ridgelight.open("fractal:1").sky_view(window=(0, 0, 10**6, 10**6)), MemoryError, "memory"),
    ],
)
def test_a_failure_is_a_fitting_exception(
    hills: Terrain, call: Callable[[Terrain], object], kind: type[Exception], message: str
) -> None:
    with pytest.raises(kind, match=message):
        call(hills)


def test_a_notice_is_one_warning_from_the_user_s_line() -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        ridgelight.open(np.zeros((4, 4))).sky_view()
    assert {(warning.category, warning.filename) for warning in caught} == {(ridgelight.Notice, __file__)}
    assert ["taken as 1 m" in str(warning.message) for warning in caught] == [True, False]


def test_text_that_looks_like_a_flag_stays_text(hills: Terrain) -> None:
    assert b"--output=x.png" in hills.render(size=(32, 18), title="--output=x.png")._repr_png_()
    assert os.listdir() == []


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
@pytest.mark.parametrize("chunks", [None, 512])
def test_ctrl_c_ends_the_work_and_the_next_call_is_right(hills: Terrain, chunks: int | None) -> None:
    before = hills.shadow(sun=(200, 15))
    # Each chunk would take hours.
    start = partial(ridgelight.open("sample:rainier").sun_hours, "2026-01-01", "2029-12-31", method="rays")
    work = start if chunks is None else start(chunks=chunks).compute
    # This thread runs only if the call lets go of the GIL.
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        work()
    assert hills.shadow(sun=(200, 15), chunks=chunks).compute().equals(before)
    for thread in threading.enumerate():
        if thread.name == "ridgelight":
            thread.join()


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_a_terminal_gets_a_bar() -> None:
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [sys.executable, "-c", f"import ridgelight; {ENDLESS_JOB}"], stderr=theirs, env=environment
    ) as child:
        os.close(theirs)
        shown = b""
        while b"mapping" not in shown:
            shown += os.read(ours, 1000)
        child.send_signal(signal.SIGINT)
    os.close(ours)
    assert child.returncode == -signal.SIGINT


def test_a_notebook_gets_a_bar_and_a_picture() -> None:
    notebooks: Any = nbformat.v4
    cells = [
        "import ridgelight, ridgelight._calls, ridgelight._notebook",
        "ridgelight._calls.POLL_INTERVAL_S, ridgelight._notebook.FIRST_SHOWN_AFTER_S = 0.001, 0",
        "ridgelight.open('sample:jacksboro').render(size=(320, 180))",
    ]
    notebook = notebooks.new_notebook(cells=[notebooks.new_code_cell("\n".join(cells))])
    shown: list[str] = []

    class Client(nbclient.NotebookClient):
        def process_message(self, msg: Any, cell: Any, cell_index: int) -> Any:
            shown.append(msg["content"].get("data", {}).get("text/html", ""))
            return super().process_message(msg, cell, cell_index)

    Client(notebook).execute()
    assert any("rendering <progress" in html for html in shown)
    assert "image/png" in notebook.cells[0].outputs[-1]["data"]
    assert "<progress" not in str(notebook.cells[0].outputs)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
def test_a_forked_process_is_refused_and_does_not_hang() -> None:
    program = """
import multiprocessing, ridgelight
terrain = ridgelight.open('sample:jacksboro')
multiprocessing.get_context('fork').Pool(1).apply(terrain.sky_view)
"""
    assert (
        "get_context('spawn')"
        in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize("command", [*_terrain.COMMANDS, _arguments.READING_COMMAND])
def test_the_keywords_types_name_every_flag_and_no_other(command: str) -> None:
    function = (
        getattr(Terrain, command.replace("-", "_")) if command in _terrain.COMMANDS else ridgelight.open
    )
    typed: set[str] = set()
    for signature in typing.get_overloads(function) or [function]:
        *named, keywords = inspect.signature(signature).parameters.values()
        typed |= {parameter.name for parameter in named} | typing.get_args(keywords.annotation)[
            0
        ].__optional_keys__
    assert typed - {"self", "source", "transform", "chunks"} == set(_arguments.keywords_of(command))


def test_the_command_starts_without_xarray_and_gives_its_status() -> None:
    run = subprocess.run(
        [sys.executable, "-Ximporttime", "-m", "ridgelight", "render", "--haze"],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 2 and "ridgelight._native" in run.stderr and "numpy" not in run.stderr


def test_a_result_does_not_depend_on_the_calls_before_it(dem_file: Path) -> None:
    calls: list[Callable[[Terrain], Any]] = [
        lambda terrain: terrain.render(size=(64, 36), bounces=1).pixels,
        lambda terrain: terrain.shadow(sun=(200, 15)),
        lambda terrain: terrain.render(size=(48, 48), top=True, exaggeration=2).pixels,
        lambda terrain: terrain.horizon((502_000, 5_202_000)),
        lambda terrain: terrain.sun_hours("2026-12-21", step="2h", woods=20, window=(60, 60, 9, 9)),
        lambda terrain: terrain.viewshed((502_000, 5_202_000)),
    ]
    alone, terrain = [call(ridgelight.open(dem_file)) for call in calls], ridgelight.open(dem_file)
    for number in (0, 1, 2, 3, 4, 5, 0, 3, 1, 4, 2):
        np.testing.assert_array_equal(calls[number](terrain), alone[number])
