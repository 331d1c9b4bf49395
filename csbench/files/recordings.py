"""Recordings with channels: WAV, PhysioNet's WFDB, and the .ts of the UCR and UEA archives."""

import re
import struct
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import scipy

from csbench.core.errors import InputError
from csbench.files.folders import wfdb_parts
from csbench.files.options import Options, Stored, import_extra, say
from csbench.files.table_cells import entries, parsed
from csbench.files.text_tables import decode
from csbench.files.variables import Variable, choose

_wfdb = partial(import_extra, "wfdb", "wfdb", "a WFDB record")


def read_wav(file: BinaryIO, options: Options) -> Stored:
    """The stored samples. The channels are named from 1."""
    start = file.read(1 << 16)
    file.seek(0)
    order = ">" if start.startswith(b"RIFX") else "<"
    # A program that writes to a pipe cannot know the size, and declares about 2 or 4 GiB.
    (size,) = struct.unpack_from(f"{order}I", start, 4)
    is_piped = min(abs(size - 2**31), 2**32 - size) < 2**16 and not start.startswith(b"RF64")
    with warnings.catch_warnings(action="ignore"):  # About chunks that hold no samples.
        warnings.filterwarnings("ignore" if is_piped else "error", "Reached EOF")
        try:
            samples = scipy.io.wavfile.read(file)[1]
        except ValueError as error:
            if "Unknown wave file format" not in str(error):
                raise
            raise InputError("Its samples are compressed. Save it as PCM or float WAV.") from None
    options.check_shape(samples.shape)
    channels, _, _, frame = struct.unpack_from(f"{order}HIIH", start, start.index(b"fmt ") + 10)
    if samples.dtype.kind == "i":  # SciPy widens 24 bits to 32 by a shift.
        samples = samples >> 8 * (samples.itemsize - frame // channels)
    names = _names([""] * channels)
    return _channels(dict(zip(names, samples.reshape(-1, channels).T, strict=True)), options)


def wfdb_record(path: Path, options: Options) -> str | None:
    """The record that a file belongs to, as wfdb names it: a signal file has no signature."""
    record = str(path.absolute().with_suffix(""))
    is_part = path.suffix in (".dat", ".mat") and path in wfdb_parts(path.with_suffix(".hea"))
    if path.suffix != ".mat":
        return record if is_part or path.suffix.lower() == ".hea" else None
    # A .mat can be read without its header, and must be if it was saved again in another layout.
    if is_part and options.variable != "val" and "::" not in record:
        with suppress(InputError, ValueError, IndexError, TypeError):
            declared = _wfdb().rdheader(record)
            size = declared.byte_offset[0] + 2 * declared.n_sig * declared.sig_len
            return record if 0 <= path.stat().st_size - size < 8 else None
    return None


def read_wfdb(name: str, options: Options) -> Stored:
    """The digital values. Segments are put on the scale of the first that has the channel."""
    wfdb = _wfdb()
    if "::" in name:  # The library would take it for a chain of addresses.
        raise InputError("The wfdb library cannot open a path with '::' in it. Move the record.")
    declared = wfdb.rdheader(name, rd_segments=True)
    options.check_shape((declared.n_sig, declared.sig_len or 0))
    scales: dict[str, tuple[float, int, str]] = {}
    segments = declared.segments if isinstance(declared, wfdb.MultiRecord) else [declared]
    for part in (part for part in segments if part and part.sig_len != 0):
        own = zip(part.adc_gain, part.baseline, part.units, strict=True)
        for channel, scale in zip(_names(part.sig_name), own, strict=True):
            if scales.setdefault(channel, scale)[2] != scale[2]:
                raise InputError(f"Its segments give {channel} in different units. Name a segment.")
    # Only in physical units does the library mark gaps, join any segments and read every format.
    record = wfdb.rdrecord(name, smooth_frames=False)
    channels = {}
    for channel, physical in zip(_names(record.sig_name), record.e_p_signal, strict=True):
        if channel in scales:
            digital = physical * scales[channel][0] + scales[channel][1]
            is_whole = abs(digital - np.rint(digital)) < 1e-5
            channels[channel] = np.where(is_whole, np.rint(digital), digital)
    return _channels(channels, options)


def _names(given: list[str]) -> list[str]:
    is_usable = all(given) and len(set(given)) == len(given)
    return given if is_usable else [str(number + 1) for number in range(len(given))]


def _channels(channels: dict[str, np.ndarray], options: Options) -> Stored:
    """(channel, time), or the one channel that `variable` names."""
    if options.variable is not None or len(set(map(len, channels.values()))) > 1:
        variables = [Variable(name, x.shape, x.view) for name, x in channels.items()]
        name = choose(variables, options).name
        channels = {name: channels[name]}
    if len(channels) > 1 and not options.channels:
        say(f"Took each channel as a signal: {', '.join(channels)}.")
    values, names = np.stack([*channels.values()]), {"name": np.array([*channels])[:, None]}
    return Stored(values, sample_axis=0, channel_axis=0, is_recording=True, coordinates=names)


def read_ts(file: BinaryIO, options: Options) -> Stored:
    """A case a line: channels parted by colons, then any label. Gives (case, channel, time)."""
    lines = list(enumerate(map(str.strip, decode(file.read()).splitlines()), start=1))
    header = "\n".join(line for _, line in lines if line.startswith("@"))
    has_label = bool(re.search(r"(?i)@(class|target)label\s+true", header))
    cases, labels = [], {}
    for number, line in lines:
        if line and not line.startswith(("@", "#", "%")):
            line = re.sub(r"\([^()]*,([^,()]*)\)", r"\1", line)  # (time, value)
            channels = line.replace("?", "nan").split(":")
            labels[f"Line {number}"] = channels.pop() if has_label else ""
            try:
                cases.append([np.array(channel.split(","), float) for channel in channels])
            except ValueError as error:
                raise InputError(f"Line {number} has a value that is no number: {error}.") from None
            if not channels or len(channels) != len(cases[0]):
                raise InputError(f"Line {number} lacks a channel or its label. Correct it.")
    shape = (len(cases), len(cases[0]), max(len(channel) for case in cases for channel in case))
    options.check_shape(shape)
    values = np.full(shape, np.nan)  # A shorter series ends in a gap.
    for case, channel in np.ndindex(shape[:2]):
        values[case, channel, : len(cases[case][channel])] = cases[case][channel]
    texts = [*labels.values()]
    columns = {k: entries(texts, *parsed(texts, "point"), [*labels]) for k in options.side_columns}
    return Stored(values, sample_axis=0, channel_axis=1, columns=columns)
