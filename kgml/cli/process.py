"""How a command ends: on an error, on a closed pipe, on a signal."""

import os
import signal
import socket
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from io import TextIOWrapper
from pathlib import Path

from kgml.cli.outputs import check_outputs
from kgml.cli.terminal import complain
from kgml.files import drafts
from kgml.messages import KgmlError

_GRACE = 0.5  # seconds in which a stopped command may tidy up
_ENDINGS = [
    each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGXCPU")
]


def exit_code(run: Callable[[Namespace], None], args: Namespace) -> int:
    try:
        check_outputs(args)
        run(args)
    except KgmlError as error:
        if isinstance(error.__cause__, BrokenPipeError):
            return _closed_pipe()
        complain(error.for_shell)
        return 1
    except BrokenPipeError:
        return _closed_pipe()
    except MemoryError:
        complain("The memory ran out. Try a smaller --sample, --depth or --budget.")
        return 1
    return 0


def _closed_pipe() -> int:
    # Python flushes once more as it exits, and would report that.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 141


def take_over() -> None:
    """Set up what belongs to the whole process: the output's encoding, warnings and signals."""
    for name in "stdout", "stderr":
        if getattr(sys, name) is None:  # closed by the shell
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    if isinstance(sys.stdout, TextIOWrapper):
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    os.environ.setdefault("PYTHONWARNINGS", "ignore")  # for the workers of --jobs
    for ending in _ENDINGS:
        if signal.getsignal(ending) != signal.SIG_IGN:  # as nohup sets it
            signal.signal(ending, lambda number, frame: sys.exit(128 + number))
    heard, told = socket.socketpair()
    told.setblocking(False)
    signal.set_wakeup_fd(told.detach())
    threading.Thread(target=_end_on_signal, args=[heard], daemon=True).start()


def _end_on_signal(heard: socket.socket) -> None:
    """Python acts on Ctrl-C only between its own steps, and then waits for every thread. A long
    query in the embedded engine or a stalled request would hold it up, so they are cut short."""
    while (number := heard.recv(1)[0]) not in (signal.SIGINT, *_ENDINGS):
        pass
    time.sleep(_GRACE)
    for draft in list(drafts):
        with suppress(OSError):
            draft.unlink()
    with suppress(OSError):  # the terminal may be gone
        if os.isatty(2):
            os.write(2, b"\x1b[?25h\n")  # a progress bar hides the cursor
    os._exit(128 + number)
