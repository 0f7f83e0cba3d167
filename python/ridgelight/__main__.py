"""The `ridgelight` command."""

import os
import signal
import sys

from . import _native


def main() -> int:
    arguments = ["ridgelight", *sys.argv[1:]]
    if sys.platform == "linux" and (faster := _native.faster_environment(arguments)):
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | dict(faster))
    # Python's own handler would wait until the command has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(arguments)


if __name__ == "__main__":
    sys.exit(main())
