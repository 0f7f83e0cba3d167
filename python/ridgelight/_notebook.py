"""Shows progress in Jupyter. In a terminal, the command's own bar is used."""

import sys
from typing import Any

FIRST_SHOWN_AFTER_S = 0.5


def is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class NotebookBar:
    """A bar that appears under the cell once a call has taken a while."""

    def __init__(self) -> None:
        self._display: Any = None

    def show(self, doing: str, share: float | None, spent_s: float) -> None:
        if spent_s < FIRST_SHOWN_AFTER_S:
            return
        value, text = (f' value="{share}"', f"{share:.0%}") if share else ("", f"{spent_s:.0f} s")
        forms = {"text/html": f"{doing} <progress{value}></progress> {text}", "text/plain": f"{doing} {text}"}
        if self._display is None:
            self._display = sys.modules["IPython"].display.display(forms, raw=True, display_id=True)
        else:
            self._display.update(forms, raw=True)

    def clear(self) -> None:
        if self._display is not None:
            self._display.update({"text/html": "", "text/plain": ""}, raw=True)
