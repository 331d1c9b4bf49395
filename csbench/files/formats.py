"""Opening a file, through gzip if need be, and telling its format by its content."""

import gzip
import io
import re
import zipfile
from pathlib import Path
from typing import BinaryIO

from csbench.core.errors import InputError
from csbench.files.images import is_image
from csbench.files.options import Options
from csbench.files.text_tables import decode

_HDF5 = b"\x89HDF\r\n\x1a\n"
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_TS = re.compile(r"(?im)^@(problemname|timestamps|univariate|classlabel|targetlabel) ")
_PICKLE = "It is a pickle, which can run code and is never opened. Save the array with numpy.save."
_SPREADSHEET = "It is a spreadsheet of a kind that csbench does not read. Save it as .xlsx or CSV."
_ARCHIVE = "It is an archive of a kind that csbench does not open. Unpack it first."
_OCTAVE = "It is in Octave's text format. Write it with `save -v7`."
_CONVERT = "which csbench does not read. Save the array as .npy, .mat or CSV."
_SIGNATURES = {
    rb"\x93NUMPY": "npy",
    rb"(?s:.{124})(\0\x01IM|\x01\0MI)": "mat",
    rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x08]": "idx",
    rb"CDF[\x01\x02\x05]": "netcdf",
    rb"(RIFF|RIFX|RF64)(?s:....)WAVE": "wav",
    rb"PAR1\x15": "parquet",
}
_REFUSED = {
    rb"\x80[\x02-\x05]|cnumpy[\w.]*\n|\([dl]p\d+\n": _PICKLE,
    rb"\xd0\xcf\x11\xe0": _SPREADSHEET,
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x1f\x8b|(?s:.{257})ustar": _ARCHIVE,
    rb"ARROW1|FEA1": f"It is an Arrow file, {_CONVERT}",
    rb"\x0e\x03\x13\x01": f"It is an HDF4 file, {_CONVERT}",
    rb"fLaC|OggS\0|ID3[\x02-\x04]": "It is compressed sound. Save it as WAV.",
    rb"# Created by Octave(?s:.*?)(# type: (?!matrix)|# ndims|# type(?s:.*)# type)": _OCTAVE,
    rb"%%MatrixMarket": f"It is a Matrix Market file, {_CONVERT}",
    rb'\s*(\{\s*"|\[\s*[\[{])': f"It is JSON or a printed list, {_CONVERT}",
    rb"(?i)\s*<(!doctype|html|\?xml)": "It is a web page or XML, not data. Download it again.",
    rb"version https://git-lfs": "It is a Git LFS pointer, not the data. Run `git lfs pull`.",
}


def open_unpacked(path: Path, options: Options) -> BinaryIO:
    """Open a file for reading, with seeking, unless it is past the size limit."""
    with open(path, "rb") as file:
        if not file.seekable():
            raise InputError("It is a pipe. Save its content as a file.")
        packed = file.read(2) == b"\x1f\x8b"
    options.check_bytes(path.stat().st_size, "It takes")
    if not packed:
        return open(path, "rb")
    with gzip.open(path) as stream:
        # The size that gzip declares wraps around at 4 GB, so measure it, keeping nothing.
        size = 0
        while chunk := stream.read(1 << 20):
            size += len(chunk)
            options.check_bytes(size, "Unpacked, it takes at least")
        stream.seek(0)
        return io.BytesIO(stream.read())


def detect(file: BinaryIO, name: str) -> str:
    """The name of a reader. Any other file is refused."""
    start = file.read(4096)
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    try:
        return _detect(file, start, suffix)
    finally:
        file.seek(0)


def _detect(file: BinaryIO, start: bytes, suffix: str) -> str:
    if not start:
        raise InputError("It is empty. Save or download it again.")
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zipped(file)
    if _is_hdf5(file):
        return "hdf5"
    for pattern, kind in _SIGNATURES.items():
        if re.match(pattern, start):
            return kind
    for pattern, reason in _REFUSED.items():
        if re.match(pattern, start):
            raise InputError(reason)
    if is_image(file):
        return "image"
    if start.startswith((b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT")):
        raise EOFError("it ends within its header")
    if suffix == ".mat" and b"\0" in start[:4]:  # Version 4 has no signature.
        return "mat"
    text = decode(start)
    if len(_CONTROL.findall(text)) <= 1 + len(start) / 50 and re.search("[ -~]{2}|\n", text):
        return (
            "ts"
            if _TS.search(text) or (suffix == ".ts" and text.startswith(("#", "%")))
            else "text"
        )
    raise InputError(
        "It is in none of the formats that csbench reads: .npy, .npz, .mat, HDF5, NetCDF, IDX, "
        "WAV, WFDB (with its .hea), .ts, a table, an image, or gzip of these."
    )


def _is_hdf5(file: BinaryIO) -> bool:
    """The signature may follow a user's block, such as MATLAB's header, of 512 × 2ⁿ bytes."""
    size = file.seek(0, io.SEEK_END)
    offsets = [0, *(1 << power for power in range(9, size.bit_length()))]
    return any(file.seek(offset) == offset and file.read(8) == _HDF5 for offset in offsets)


def _zipped(file: BinaryIO) -> str:
    with zipfile.ZipFile(file) as archive:
        names = archive.namelist()
    if any(name.endswith(".npy") for name in names):
        return "npz"
    if "xl/workbook.xml" in names:
        return "xlsx"
    if any(name.startswith("xl/") or name == "content.xml" for name in names):
        raise InputError(_SPREADSHEET)
    if any(name.endswith(".pkl") for name in names):
        raise InputError(_PICKLE)
    raise InputError("It is a zip archive with no NumPy array in it. Unpack it first.")
