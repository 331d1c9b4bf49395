"""Which values, or which coefficients of a transform, an instrument keeps."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from csbench import operators
from csbench.api.results import sensor_table
from csbench.core import saving, validate
from csbench.core.errors import InputError
from csbench.exports.images import as_images
from csbench.exports.new_files import write_new, write_variables
from csbench.exports.patterns import layout_of
from csbench.files.csv_output import csv_text
from csbench.noise.measurement import Matrix
from csbench.pipeline.instrument import Instrument

# Those whose rows the built-in designers also give as a dense matrix.
TRANSFORMS = ("pixels", "hadamard", "dct", "hartley", "fourier")


def write_mask(instrument: Instrument, path: Path, centred: str) -> str:
    (transform, kept), layout = _kept(instrument.matrix, instrument.block), layout_of(instrument)
    mask, suffix = np.zeros((1, layout.length), np.uint8), path.suffix.lower()
    mask[0, kept] = 1
    order, is_kspace = "", transform in ("fourier", "hartley")
    if validate.choice("centred", centred, ("true", "false")) == "true":
        if not is_kspace:
            raise InputError("Only a mask of k-space can be centred. Leave centred out.")
        mask = np.fft.fftshift(mask.reshape(instrument.block), (1, 2)).reshape(1, -1)
    if is_kspace:
        order = ", with the zero frequency in the " + ("middle" if centred == "true" else "corner")
    grid = np.nan_to_num(layout.on_grid(mask))[0].astype(np.uint8)
    if suffix == ".png":
        write_new(path, as_images(mask, layout, np.arange(2))[0][0])
    elif suffix == ".mat":
        write_variables(path, {"mask": layout.outward(grid) > 0})
    else:  # As in an image, a table's channels stand below each other.
        array = grid.reshape(-1, grid.shape[-1]) if suffix == ".csv" else layout.outward(grid)
        write_new(path, saving.encoded(suffix, array, {}))
    what = "values" if transform == "pixels" else f"{transform} coefficients"
    what = "points of k-space" if is_kspace else what
    return f"Wrote a mask of {mask.sum():,} of {mask.size:,} {what} to {path}{order}"


def write_lines(instrument: Instrument, path: Path) -> str:
    """Each line of k-space by its frequency, and by its number in a centred array."""
    transform, kept = _kept(instrument.matrix, instrument.block)
    mask = np.isin(np.arange(np.prod(instrument.block)), kept).reshape(instrument.block)[0]
    for name, lines in (("row", mask), ("column", mask.T)):
        if transform in ("fourier", "hartley") and (lines == lines[:, :1]).all():
            numbers = np.flatnonzero(np.fft.fftshift(lines[:, 0])).tolist()
            table = [{"frequency": at - len(lines) // 2, f"centred_{name}": at} for at in numbers]
            write_new(path, csv_text(list(table[0]), table))
            return f"Wrote {len(table)} of the {len(lines)} {name}s of k-space to {path}"
    raise InputError("This is no mask of whole lines. Use sampling=lines, or what=mask.")


def write_positions(instrument: Instrument, path: Path) -> str:
    """In the order of the measurements."""
    matrix, layout = instrument.matrix, layout_of(instrument)
    if isinstance(matrix, np.ndarray) and np.count_nonzero(matrix, axis=1).max() == 1:
        table = sensor_table(matrix, layout)
    else:
        transform, kept = _kept(matrix, instrument.block)
        layout = layout if transform == "pixels" else replace(layout, coordinates={})
        table = pd.DataFrame({"sensor": np.arange(len(kept))} | layout.positions(kept))
    write_new(path, csv_text(list(table), table.to_dict("records")))
    return f"Wrote the positions of {len(table)} sensors to {path}"


def _kept(matrix: Matrix, block: tuple[int, ...]) -> tuple[str, np.ndarray]:
    """The transform's name, and the number of the coefficient that each row reads."""
    if isinstance(matrix, operators.Subsampled):
        return matrix.transform, matrix.kept
    if isinstance(matrix, operators.Coils):
        return _kept(matrix.operator, block)
    if isinstance(matrix, operators.PerChannel):
        names, kept = zip(*(_kept(part, block) for part in matrix.parts), strict=True)
        return names[0], np.concatenate([*map(np.add, kept, [0, *matrix.column_ends])])
    if isinstance(matrix, np.ndarray):
        rows = matrix[matrix.any(axis=1)]
        for name in TRANSFORMS:
            # Patterns have unit length: a coefficient as large as the row makes the row a multiple.
            sizes = np.abs(operators.Subsampled(name, block).measure(rows.conj()))
            if np.allclose(sizes.max(axis=1) / np.linalg.norm(rows, axis=1), 1, 1e-9, 0):
                return name, sizes.argmax(axis=1)
    raise InputError(
        "These rows are no point sensors, nor coefficients of a transform. Use qr_sensors, pixels, "
        "hadamard, dct, fourier or constraint=sensors; or export the patterns."
    )
