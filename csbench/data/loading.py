"""The signals of a run, from any source."""

from csbench.core.complex import is_complex
from csbench.core.errors import InputError
from csbench.core.signals import Signals
from csbench.core.types import Dataset, Wholes
from csbench.data import scale, split
from csbench.data.file import File
from csbench.data.given import Given
from csbench.data.joining import on_both_sides, sides_of
from csbench.files.options import say
from csbench.plugins import adapter
from csbench.plugins.adapter import Plugin


def load_from(source: Plugin, whole: bool) -> Signals:
    """From a data set. Without `whole`, they are flat if they are of one size."""
    source = _as_file(source, whole)
    signals = source.signals(whole)
    if is_complex(*(item for side in sides_of(signals) for item in side.stacks)):
        signals = on_both_sides(signals, lambda side: side.map(lambda x: x.astype(complex)))
    if whole or signals.is_whole:
        signals = split.with_copies_grouped(signals.as_whole(), source.has_given_groups())
    else:
        signals = split.without_duplicates(signals)
    signals = split.without_tested_groups(signals)
    say(_described(signals))
    return on_both_sides(signals, scale.with_full_scale)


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
