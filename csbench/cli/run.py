"""`csbench KEY=VALUE ...`: arguments to the engine, and its results to the terminal."""

import argparse
import shlex
import sys
from pathlib import Path
from typing import NoReturn

import yaml

from csbench.api import engine
from csbench.api.config import Composer
from csbench.cli import overrides
from csbench.core.errors import InputError
from csbench.runner.display import failure_lines
from csbench.runner.run import FAILURES


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. Settings are written KEY=VALUE; see csbench --help.")


def run(arguments: list[str]) -> int:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("--cfg", action="store_true")
    parser.add_argument("--config-dir", type=Path)
    parser.add_argument("overrides", nargs="*")
    flags = parser.parse_intermixed_args(arguments)
    composer = Composer(flags.config_dir)
    expanded = overrides.expand(flags.overrides, flags.multirun, composer.folders)
    requests = [composer.compose(job_overrides, swept) for job_overrides, swept in expanded]
    if flags.cfg:
        print(yaml.safe_dump_all([request.config for request in requests], sort_keys=False), end="")
        return 0

    command = shlex.join(["csbench", *arguments])
    results = engine.execute(requests, command, composer.user_folder, multirun=flags.multirun)
    if results.folder is None:
        return 0
    page = f"; open {results.folder / 'report.html'}" if requests[0].config["report"] else ""
    print(f"\n{results}\n\nResults are in {results.folder}{page}", flush=True)
    if lines := failure_lines(results.trials):
        logs = results.folder / ("*" if flags.multirun else "") / FAILURES
        advice = f"The details are in {logs}. Run the same command again to retry just those."
        print(*lines, advice, sep="\n", file=sys.stderr)
    return 1 if lines else 0
