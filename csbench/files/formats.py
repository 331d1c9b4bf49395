"""Opening a file, through gzip if need be, and choosing its reader by its content."""

import gzip
import io
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from csbench.core.errors import InputError
from csbench.files import images, npy, recordings, volumes
from csbench.files.envi import read_envi
from csbench.files.folders import cube_header
from csbench.files.frames import read_parquet
from csbench.files.hdf5 import read_hdf5
from csbench.files.idx import read_idx
from csbench.files.matlab import read_matlab
from csbench.files.netcdf import read_netcdf
from csbench.files.options import Options, Stored, say
from csbench.files.text_tables import decode, read_text
from csbench.files.xlsx import read_xlsx

Reader = Callable[[BinaryIO, Options], Stored]

_HDF5 = b"\x89HDF\r\n\x1a\n"
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_TS = re.compile(r"(?im)^@(problemname|timestamps|univariate|classlabel|targetlabel) ")
_PICKLE = "It is a pickle, which can run code and is never opened. Save the array with numpy.save."
_SPREADSHEET = "It is a spreadsheet of a kind that csbench does not read. Save it as .xlsx or CSV."
_ARCHIVE = "It is an archive of a kind that csbench does not open. Unpack it first."
_OCTAVE = "It is in Octave's text format. Write it with `save -v7`."
_OTHER = "It is {}, which csbench does not read. Save the array as .npy, .mat or CSV.".format
_SIGNATURES: dict[bytes, Reader] = {
    rb"\x93NUMPY": npy.read_npy,
    rb".{124}(\0\x01IM|\x01\0MI)": read_matlab,
    rb".{344}n\+1\0|....n\+2\0": volumes.read_nifti,
    rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x08]": read_idx,
    rb"CDF\x01.{,200}xspace.*(MINC|image-max)": volumes.read_minc1,
    rb"CDF[\x01\x02\x05]": read_netcdf,
    rb"(RIFF|RIFX|RF64)....WAVE": recordings.read_wav,
    rb"PAR1\x15": read_parquet,
}
_REFUSED = {
    rb".{128}DICM[\0-\x08]": _OTHER("DICOM"),
    rb"0 {7}.{160}[\d ]\d\.\d\d\.|\xffBIOSEMI": _OTHER("EDF or BDF"),
    rb"(?i).*##\s*(JCAMP[- _]?DX|XYDATA|XYPOINTS|NTUPLES)\s*=": _OTHER("JCAMP-DX"),
    rb"# Dimensions\s+[\d ]+\s*(#|\Z)": _OTHER("a BART header"),
    rb"SIMPLE  = ": _OTHER("FITS"),
    rb"ARROW1|FEA1": _OTHER("an Arrow file"),
    rb"\x0e\x03\x13\x01": _OTHER("an HDF4 file"),
    rb"%%MatrixMarket": _OTHER("a Matrix Market file"),
    rb'\s*(\{\s*"|\[\s*[\[{])': _OTHER("JSON or a printed list"),
    rb"ENVI\s*\n.*samples\s*=": "It is an ENVI header. Name it as its data file, with .hdr.",
    rb"\x80[\x02-\x05]|cnumpy[\w.]*\n|\([dl]p\d+\n": _PICKLE,
    rb"\xd0\xcf\x11\xe0": _SPREADSHEET,
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x1f\x8b|.{257}ustar": _ARCHIVE,
    rb"fLaC|OggS\0|ID3[\x02-\x04]": "It is compressed sound. Save it as WAV.",
    rb"# Created by Octave.*?(# type: (?!matrix)|# ndims|# type.*# type)": _OCTAVE,
    rb"(?i)\s*<(!doctype|html|\?xml)": "It is a web page or XML, not data. Download it again.",
    rb"version https://git-lfs": "It is a Git LFS pointer, not the data. Run `git lfs pull`.",
}
_WITHOUT_SIGNATURE = {".cfl": "a BART array", ".dcm": "DICOM"}
_WITH_VARIABLES = {
    npy.read_npz,
    read_matlab,
    read_hdf5,
    read_netcdf,
    recordings.read_wav,
    read_xlsx,
}


def read_path(path: Path, options: Options) -> Stored:
    if path.is_dir():
        return images.read_folder(path, options)
    if record := recordings.wfdb_record(path, options):
        return recordings.read_wfdb(record, options)
    if header := cube_header(path):
        if header.read_bytes().lstrip().startswith(b"ENVI"):
            return read_envi(header, path, options)
        return volumes.read_nifti_pair(header, options)
    with _open_unpacked(path, options) as file:
        read = _reader(file, Path(path.name.lower().removesuffix(".gz")).suffix)
        if options.variable is not None and read not in _WITH_VARIABLES and not options.targets:
            say(f"Ignored {options.variable_option}: {path.name} has no named arrays.")
        file.seek(0)
        return read(file, options)


def _open_unpacked(path: Path, options: Options) -> BinaryIO:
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
        while stream.read(1 << 20):
            options.check_bytes(stream.tell(), "Unpacked, it takes at least")
        stream.seek(0)
        return io.BytesIO(stream.read())


def _reader(file: BinaryIO, suffix: str) -> Reader:
    if not (start := file.read(4096)):
        raise InputError("It is empty. Save or download it again.")
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zipped(file)
    if _is_hdf5(file):
        return read_hdf5
    if suffix in _WITHOUT_SIGNATURE:
        raise InputError(_OTHER(_WITHOUT_SIGNATURE[suffix]))
    for pattern, read in _SIGNATURES.items():
        if re.match(pattern, start, re.DOTALL):
            return read
    for pattern, reason in _REFUSED.items():
        if re.match(pattern, start, re.DOTALL):
            raise InputError(reason)
    if images.is_image(file):
        return images.read_image
    if start.startswith((b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT")):
        raise EOFError("it ends within its header")
    if suffix == ".mat" and b"\0" in start[:4]:  # Version 4 has no signature.
        return read_matlab
    text = decode(start)
    if len(_CONTROL.findall(text)) <= 1 + len(start) / 50 and re.search("[ -~]{2}|\n", text):
        is_ts = _TS.search(text) or (suffix == ".ts" and text.startswith(("#", "%")))
        return recordings.read_ts if is_ts else read_text
    raise InputError(
        "It is in none of the formats that csbench reads: .npy, .npz, .mat, HDF5, NetCDF, IDX, "
        "NIfTI, MINC, WAV, .ts, a table, an image, or WFDB or ENVI beside its header."
    )


def _is_hdf5(file: BinaryIO) -> bool:
    """The signature may follow a user's block, such as MATLAB's header, of 512 × 2ⁿ bytes."""
    size = file.seek(0, io.SEEK_END)
    offsets = [0, *(1 << power for power in range(9, size.bit_length()))]
    return any(file.seek(offset) == offset and file.read(8) == _HDF5 for offset in offsets)


def _zipped(file: BinaryIO) -> Reader:
    with zipfile.ZipFile(file) as archive:
        names = archive.namelist()
    if any(name.endswith(".npy") for name in names):
        return npy.read_npz
    if "xl/workbook.xml" in names:
        return read_xlsx
    if any(name.startswith("xl/") or name == "content.xml" for name in names):
        raise InputError(_SPREADSHEET)
    if any(name.endswith(".pkl") for name in names):
        raise InputError(_PICKLE)
    raise InputError("It is a zip archive with no NumPy array in it. Unpack it first.")
