"""ENVI: a spectral cube or a library of spectra, as a header beside a file of raw values."""

import warnings
from pathlib import Path

import numpy as np

from csbench.core.errors import InputError
from csbench.files.netcdf import unpacked
from csbench.files.options import Options, Stored, import_extra

_UNITS = {"nanometers": "nm", "micrometers": "µm", "unknown": "", "<unspecified>": ""}


def read_envi(header: Path, path: Path, options: Options) -> Stored:
    """The pixels' spectra, row by row, or with `channels` one image. `path` is either file."""
    envi = import_extra("spectral.io.envi", "envi", "ENVI")
    with warnings.catch_warnings(action="ignore"):  # About capitals in the header, and NaN.
        fields = envi.read_envi_header(str(header))
        options.check_shape([int(fields.get(side, 1)) for side in ("lines", "samples", "bands")])
        try:
            opened = envi.open(str(header), None if path == header else str(path))
        except envi.EnviDataFileNotFoundError:
            raise InputError(f"Its ENVI data, such as {header.stem}.img, is missing.") from None
        is_cube = not isinstance(opened, envi.SpectralLibrary)
        stored = opened.load(dtype=opened.dtype, scale=False) if is_cube else opened.spectra
    values = unpacked(np.asarray(stored), {"_FillValue": fields.get("data ignore value", ())})
    if (factor := float(fields.get("reflectance scale factor", 1))) not in (0, 1):
        values = values.astype(np.result_type(values, float)) / factor
    is_image = is_cube and (options.channels or values.shape[-1] == 1)
    unit = _UNITS.get((unit := fields.get("wavelength units", "")).lower(), unit)
    along = {
        f"wavelength ({unit})" if unit else "wavelength": opened.bands.centers or (),
        "name": fields.get("band names", ()),
    }
    found = {key: np.array(x, ndmin=2 + is_image) for key, x in along.items()}
    found = {key: x for key, x in found.items() if x.size == values.shape[-1] > 1}
    if not is_image:
        return Stored(values.reshape(-1, values.shape[-1]), sample_axis=0, coordinates=found)
    image, axis = (values, -1) if options.channels else (values[..., 0], None)
    return Stored([image], 0, image_names=["page 1"], channel_axis=axis, coordinates=found)
