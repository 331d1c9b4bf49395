"""The signals of a run, from any source."""

import logging
from dataclasses import replace

from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.core.signals import Signals
from csbench.core.types import Dataset, Wholes
from csbench.data import scale, split
from csbench.data.file import File
from csbench.data.given import Given
from csbench.plugins import adapter
from csbench.plugins.adapter import Plugin

log = logging.getLogger("csbench")


def load_from(source: Plugin, whole: bool) -> Signals:
    """From a data set. Without `whole`, they are flat if they are of one size."""
    source = _as_file(source, whole)
    signals = source.signals(whole)
    sides = [signals] if signals.test is None else [signals, signals.test]
    if is_complex(*(item for side in sides for item in side.stacks)):
        train, *test = (side.map(lambda values: values.astype(complex)) for side in sides)
        signals = replace(train, test=test[0] if test else None)
    if whole or signals.is_whole:
        signals = split.with_copies_grouped(signals.as_whole(), source.has_given_groups())
    else:
        signals = split.without_duplicates(signals)
    signals = split.without_tested_groups(signals)
    log.info("%s", _described(signals))
    train, *test = (
        replace(side, layout=replace(side.layout, full_scale=scale.full_scale(side)))
        for side in filter(None, (signals, signals.test))
    )
    return replace(train, test=test[0] if test else signals.test)


def _as_file(source: Plugin, whole: bool) -> File:
    if isinstance(source, File) and type(source).load is File.load:
        return source
    has_wholes = adapter.can(source, "wholes") and (whole or not adapter.can(source, "load"))
    source = source.wholes() if has_wholes else source.load()
    if not isinstance(source, Dataset | Wholes):
        raise InputError(
            f"load() must return csbench.Dataset(signals), not {type(source).__name__}."
        )
    return Given(values=source)


def _described(signals: Signals) -> str:
    layout, count = signals.layout, len(signals)
    text = f"{count} {'image' if layout.is_image else 'recording'}{'s' * (count > 1)}"
    if not signals.is_whole:
        text = f"{count} signals of length {layout.length}"
        text += " ({1} × {2} images)".format(*layout.shape or ()) if layout.is_image else ""
    text += f" with {signals.channels} channels" if signals.channels > 1 else ""
    text += f" in {groups} groups" if 1 < (groups := split.group_count(signals)) < count else ""
    return text + ("" if signals.test is None else f", and {len(signals.test)} test signals")
