"""Recordings with channels: WAV, PhysioNet's WFDB, and the .ts of the UCR and UEA archives."""

import re
import struct
import warnings
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import scipy

from csbench.core.errors import InputError
from csbench.files.options import Options, Stored, Variable, import_extra, say
from csbench.files.text_tables import decode
from csbench.files.variables import load_chosen


def read_wav(file: BinaryIO, options: Options) -> Stored:
    """The stored samples. The channels are named from 1."""
    start = file.read(1 << 16)
    file.seek(0)
    order = ">" if start.startswith(b"RIFX") else "<"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About chunks that hold no samples.
        if start[4:8] != b"\xff" * 4:  # A program that writes to a pipe cannot know the size.
            warnings.filterwarnings("error", "Reached EOF")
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
    names = [str(number + 1) for number in range(channels)]
    return _channels(names, list(samples.reshape(-1, channels).T), options)


def wfdb_header(path: Path) -> Path | None:
    """The header of the record that a file belongs to: a signal file has no signature."""
    header = path.with_suffix(".hea")
    is_listed = (
        path.suffix == ".dat" and header.is_file() and path.name in decode(header.read_bytes())
    )
    return header if path.suffix.lower() == ".hea" or is_listed else None


def read_wfdb(header: Path, options: Options) -> Stored:
    """The digital values, with neither the gain nor the baseline applied."""
    wfdb = import_extra("wfdb", "wfdb", "a WFDB record")
    name = str(header.absolute().with_suffix(""))
    if "::" in name:  # The library would take it for a chain of addresses.
        raise InputError("The wfdb library cannot open a path with '::' in it. Move the record.")
    declared = wfdb.rdheader(name)
    options.check_shape((declared.n_sig, declared.sig_len or 0))
    record = wfdb.rdrecord(name, physical=False, smooth_frames=False)
    # The library knows which value marks a gap in each format, and converts that to NaN.
    pairs = zip(record.e_d_signal, record.dac(expanded=True), strict=True)
    channels = [np.where(np.isnan(physical), np.nan, digital) for digital, physical in pairs]
    names = record.sig_name
    if not all(names) or len(set(names)) < len(names):
        names = [str(number + 1) for number in range(len(names))]
    return _channels(names, channels, options)


def _channels(names: list[str], channels: list[np.ndarray], options: Options) -> Stored:
    """Each channel is a signal, unless `variable` names one."""
    if options.variable is None and len(set(map(len, channels))) == 1:
        if len(channels) > 1:
            say(f"Took each channel as a signal: {', '.join(names)}.")
        return Stored(np.stack(channels), sample_axis=0)
    variables = [
        Variable(name, values.shape, partial(np.asarray, values))
        for name, values in zip(names, channels, strict=True)
    ]
    return load_chosen(variables, options)


def read_ts(file: BinaryIO, options: Options) -> Stored:
    """A case a line: channels parted by colons, then any label. Gives (case, channel, time)."""
    lines = list(enumerate(map(str.strip, decode(file.read()).splitlines()), start=1))
    header = "\n".join(line for _, line in lines if line.startswith("@"))
    has_label = bool(re.search(r"(?i)@(class|target)label\s+true", header))
    cases = []
    for number, line in lines:
        if line and not line.startswith(("@", "#", "%")):
            line = re.sub(r"\([^()]*,([^,()]*)\)", r"\1", line)  # (time, value)
            channels = line.replace("?", "nan").split(":")[: -1 if has_label else None]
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
    return Stored(values, sample_axis=0)
