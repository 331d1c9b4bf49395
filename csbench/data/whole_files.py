"""Whole images or recordings of any sizes, from a file or a folder, by their files' stems."""

from collections import Counter
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from csbench.core.errors import InputError
from csbench.data.axes import samples_first
from csbench.data.leaving_out import without_labels
from csbench.data.wholes import wholes_in
from csbench.files.folders import files_of
from csbench.files.options import Options, shape_text
from csbench.files.read import blamed_on, read_stored


def read_wholes(
    path: Path, options: Options, image_shape: tuple[int, int] | None
) -> dict[str, np.ndarray]:
    """A file with several signals gives STEM_0, STEM_1 and so on."""
    by_file: dict[PurePath, list[np.ndarray]] = {}
    size = 0
    for file in files_of(path):
        with blamed_on(file, own := replace(options, guesses=[])):
            stored = read_stored(file, own)
            values = without_labels(stored, own)
            name = PurePath(file.name) if file == path else file.relative_to(path)
            if file.is_dir():
                for image_name, image in zip(stored.image_names, values, strict=True):
                    by_file.setdefault(PurePath(image_name.split(" page ")[0]), []).append(image)
            elif isinstance(values, list):
                by_file[name] = values
            else:
                by_file[name] = _arranged(values, stored.sample_axis, own, image_shape)
                size += values.nbytes
                options.check_bytes(size, "With the files before it, it takes")
    stems = Counter(name.stem for name in by_file)
    return {
        (name.stem if stems[name.stem] == 1 else name.as_posix())
        + (f"_{number}" if len(wholes) > 1 else ""): whole
        for name, wholes in by_file.items()
        for number, whole in enumerate(wholes)
    }


def _arranged(
    array: np.ndarray, known_axis: int | None, options: Options, shape: tuple[int, int] | None
) -> list[np.ndarray]:
    axis = known_axis if options.sample_axis is None else options.sample_axis
    if shape is not None and array.squeeze().shape == shape:
        return [array.squeeze()]
    if axis is None and shape is None and array.squeeze().ndim < 3:
        wholes = wholes_in(array)
        if wholes[0].ndim == 2 and array.squeeze().shape[0] != array.squeeze().shape[1]:
            options.guess(
                f"Took its {shape_text(wholes[0].shape)} values as one image. If they are "
                "recordings, set sample_axis to 0 for rows or 1 for columns."
            )
        return wholes
    array = samples_first(array, axis, options)
    if shape is not None and array[0].size != shape[0] * shape[1]:
        raise InputError(
            f"Its signals have {shape_text(array.shape[1:])} values, which does not fit "
            f"image_shape {shape_text(shape)}. Check that, sample_axis and label_column."
        )
    return list(array if shape is None else array.reshape(-1, *shape))
