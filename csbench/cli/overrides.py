"""KEY=VALUE arguments: made safe for Hydra's grammar, and split into a multirun's jobs."""

import itertools
import math
import os
import re
from fractions import Fraction
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, RangeSweep
from hydra.errors import HydraException

from csbench.api.catalogue import choices
from csbench.api.config import quoted
from csbench.core.errors import InputError
from csbench.core.types import Config
from csbench.results.format import EXECUTION_KEYS, REPORT_KEYS

MAX_SWEPT_JOBS = 10_000
_RANGE = re.compile(r"\brange\([^()]*\)")
_PARSER = OverridesParser.create()


def expand(
    arguments: list[str], multirun: bool, folders: list[Path]
) -> list[tuple[list[str], Config]]:
    """For each job, its overrides and the values that the sweep gave it. `folders` hold configs."""
    parsed = [_parse(_protected(argument, multirun)) for argument in arguments]
    options = {
        override.get_key_element(): _options(override, multirun, folders) for override in parsed
    }
    if not 0 < math.prod(map(len, options.values())) <= MAX_SWEPT_JOBS:
        raise InputError(f"A multirun takes from 1 to {MAX_SWEPT_JOBS:,} jobs. Change the sweep.")
    keys = {override.key_or_group for override in parsed if override.is_sweep_override()}
    return [
        (
            list(job),
            {o.key_or_group: _column(o) for o in map(_parse, job) if o.key_or_group in keys},
        )
        for job in dict.fromkeys(itertools.product(*options.values()))
    ]


def _options(override: Override, multirun: bool, folders: list[Path]) -> list[str]:
    """The override once for each value that it sweeps."""
    if not override.is_sweep_override():
        return [override.input_line or ""]
    key, values = (override.input_line or "").split("=", 1)
    if not multirun:
        raise InputError(
            f"{key}={values} has several values. Write a list, '{key}=[{values}]', "
            "or sweep them with --multirun."
        )
    if key in EXECUTION_KEYS + REPORT_KEYS or not override.is_discrete_sweep():
        raise InputError(f"{key}={values} cannot be swept. Give it one value.")
    if isinstance(pattern := override.value(), Glob):
        return [f"{key}={name}" for name in pattern.filter(choices(override.key_or_group, folders))]
    swept = itertools.islice(override.sweep_string_iterator(), MAX_SWEPT_JOBS + 1)
    return [f"{key}={value}" for value in swept]


def _protected(argument: str, multirun: bool) -> str:
    """Take paths and labels as they are typed; Hydra's grammar rejects many of their characters."""
    key, equals, value = argument.partition("=")
    if not equals and not key.startswith("~"):
        raise InputError(f"{argument!r} is not KEY=VALUE. See csbench --help.")
    is_path = key.endswith("path") or key == "codec"
    is_text = is_path or key.endswith(".label") or key in ("out", "baseline", "scheduler")
    if not is_text and _RANGE.search(value) and not set(value) & set("'\""):
        listed = f"{key}={_RANGE.sub(_spelled_out, value)}"
        if multirun or not (sweep := _parse(listed)).is_sweep_override():
            return listed
        return f"{key}=[{','.join(sweep.sweep_string_iterator())}]"
    if not is_text or value == "null" or (value[:1] in "'\"" and value[:1] == value[-1:]):
        return argument
    if is_path and multirun and not os.path.exists(os.path.expanduser(value)):
        return f"{key}={','.join(map(quoted, value.split(',')))}"
    return f"{key}={quoted(value)}"


def _spelled_out(call: re.Match[str]) -> str:
    """A range as the choice of its values, in exact arithmetic. Hydra's own adds up rounding."""
    sweep = _parse(f"key={call[0]}").value()
    assert isinstance(sweep, RangeSweep)
    ends = (sweep.start or 0, sweep.stop or 0, sweep.step)
    if not all(map(math.isfinite, ends)) or sweep.step == 0:
        raise InputError(f"{call[0]} never ends. Give it finite ends, and a step that is not 0.")
    start, stop, step = (Fraction(str(end)) for end in ends)
    if not 0 < (count := math.ceil((stop - start) / step)) <= MAX_SWEPT_JOBS:
        found = f"{call[0]} has {max(count, 0):,} values"
        raise InputError(f"{found}, and a range takes from 1 to {MAX_SWEPT_JOBS:,}. Change it.")
    kind = int if all(isinstance(end, int) for end in ends) else float
    return f"choice({','.join(repr(kind(start + number * step)) for number in range(count))})"


def _parse(argument: str) -> Override:
    try:
        return _PARSER.parse_override(argument)
    except HydraException:
        key, _, value = argument.partition("=")
        raise InputError(
            f"Cannot read {argument!r}. A list is written '{key}=[a,b]', "
            f"and text with special characters \"{key}='{value}'\"."
        ) from None


def _column(override: Override) -> object:
    value = override.value()
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        return value
    return override.get_value_element_as_str()
