"""What is exported from: a run's row, a codec or a matrix file. No code that they name is run."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csbench import operators
from csbench.core import saving
from csbench.core.errors import InputError
from csbench.core.layout import Layout, under
from csbench.core.patterns import integer_pattern
from csbench.core.types import Config
from csbench.files.read import read_matrix
from csbench.noise.measurement import Matrix, Noise
from csbench.operators.shapes import with_channels
from csbench.pipeline import codec_file
from csbench.pipeline.codec import Codec
from csbench.pipeline.instrument import Instrument
from csbench.plugins.parts import Part
from csbench.results.folders import Folder
from csbench.results.format import MANIFEST, read_layout, read_manifest
from csbench.results.store import load_array, load_pattern


@dataclass(frozen=True, eq=False)
class Source:
    """It has an instrument for each shape of signal. `parted` is a matrix's pattern and gain."""

    instruments: list[Instrument]
    parted: tuple[np.ndarray, float] | None = None
    codec: Codec | None = None

    @classmethod
    def of_codec(cls, codec: Codec) -> Source:
        is_one_matrix = isinstance(codec.matrix, np.ndarray) and len(codec.fitted) == 1
        parted = integer_pattern(np.asarray(codec.matrix)) if is_one_matrix else None
        return cls([fitted.instrument for fitted in codec.fitted], parted, codec)

    @classmethod
    def of_design(cls, folder: Folder, row: Config) -> Source:
        """The row's matrix or operators as they were designed, with no decoder or converter."""
        layout, path = _layout(folder / row.get("job", "")), row["design"]
        if (stored := load_array(folder, path)) is None:
            raise InputError(f"{folder / path} is gone. Run the command again.")
        if isinstance(stored, np.ndarray):
            pattern = load_pattern(folder, path)
            return cls([_bare(stored, layout)], None if pattern is None else (pattern, row["gain"]))
        found = []
        for name in dict.fromkeys(key.partition("/")[0] for key in stored):
            block = with_channels([int(side) for side in name.split("x")])
            operator = operators.rebuilt(under(f"{name}/", stored))
            found.append(_bare(operator, layout and layout.of_block(block)))
        return cls(found)

    @classmethod
    def of_file(cls, path: Path) -> Source:
        """A matrix that lies in a run has that run's layout."""
        info: Config = {}
        with contextlib.suppress(InputError):  # It may be a matrix, in any format.
            info = saving.load(path)[1]
        if "codec_format" in info:
            # A decoder of the user's own stays a bare name, which nothing can import.
            named = Part(str(info.get("decoder")), {})
            return cls.of_codec(Codec.of(codec_file.read(path, [named])))
        run = Folder(path.resolve().parent.parent)
        is_in_run = path.resolve().parent.name == "matrices" and run.read(MANIFEST)
        return cls([_bare(read_matrix(path), _layout(run) if is_in_run else None)])

    def instrument(self, shape: str | None) -> Instrument:
        """The one for signals of this shape, as in 256x256."""
        by_shape = {"x".join(map(str, _shape(each))): each for each in self.instruments}
        if shape is None and len(by_shape) == 1:
            return self.instruments[0]
        if (name := "x".join(re.findall(r"\d+", shape or ""))) not in by_shape:
            choices = " or ".join(f"shape={each}" for each in by_shape)
            raise InputError(f"Pick one of the shapes that it measures at once: {choices}.")
        return by_shape[name]


def _shape(instrument: Instrument) -> tuple[int, ...]:
    """Of what it measures at once, with the axes that the user's arrays have."""
    layout = instrument.layout
    return layout.outward(np.broadcast_to(0, layout.shape or ())).shape


def _layout(folder: Folder) -> Layout | None:
    manifest = read_manifest(folder)
    return read_layout(folder, manifest) if manifest["data"] else None


def _bare(matrix: Matrix, layout: Layout | None) -> Instrument:
    layout = layout if layout and layout.shape else Layout.of(None, matrix.shape[1])
    assert layout.shape
    return Instrument(matrix, Noise(0), layout, np.zeros(layout.shape[0]), True)
