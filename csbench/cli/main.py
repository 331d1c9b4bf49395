"""The `csbench` command: dispatch, and the one place where errors become exit statuses."""

import io
import logging
import os
import pkgutil
import signal
import sys
import warnings

import csbench
from csbench.cli import help
from csbench.core.errors import InputError

_RESUME = "Finished cells are stored. To resume, run the same command again."


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):  # No letter that a terminal lacks may end a run.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if not arguments or {"-h", "--help"} & set(arguments):
        print(help.text())
        return 0
    if "--version" in arguments:
        print(f"csbench {csbench.__version__}")
        return 0
    log = logging.getLogger("csbench")
    log.handlers, log.propagate = [logging.StreamHandler(sys.stdout)], False
    log.setLevel(logging.INFO)
    # Batch systems warn with SIGTERM, and scripts start background jobs with SIGINT ignored.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    is_run = arguments[0] not in ("report", "export", "calibrate", "predict")
    advice = _RESUME if is_run else ""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(message, flush=True)
            name, rest = ("run", arguments) if is_run else (arguments[0], arguments[1:])
            return pkgutil.resolve_name(f"csbench.cli.{name}:{name}")(rest)
    except InputError as error:
        return _stop(f"error: {error}", 2)
    except KeyboardInterrupt:
        return _stop(f"\nInterrupted. {advice}", 130)
    except BrokenPipeError:  # As under `| head`. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except MemoryError:
        return _stop("error: out of memory. Use fewer signals or secants.", 1)
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        return _stop(f"error: {error.strerror or error}{where}. {advice}", 1)


def _stop(message: str, status: int) -> int:
    print(message.rstrip(), file=sys.stderr)
    return status
