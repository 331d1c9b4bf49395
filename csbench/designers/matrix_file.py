"""A matrix made elsewhere, entered into a comparison as a designer."""

from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Annotated

import numpy as np

from csbench.core.errors import InputError
from csbench.core.settings import Check, Flag
from csbench.designers.base import ScaledDesigner
from csbench.files.options import MAX_GIGABYTES, Options, as_path, shape_text
from csbench.files.read import read_matrix
from csbench.secants import Secants


@dataclass(frozen=True)
class MatrixFile(ScaledDesigner):
    """The matrix Φ in a file, one measurement a row, scaled to the energy asked for.

    `transpose` reads one measurement a column. `leading_rows` takes the first rows when fewer
    are asked for than the file has. The other options are those of `csbench.data.File`.
    """

    path: Annotated[str | PathLike[str], Check(as_path)]
    variable: str | None = None
    _: KW_ONLY
    transpose: Flag = False
    leading_rows: Flag = False
    header: bool | int | str = "auto"
    decimal: str = "auto"
    max_gigabytes: float = MAX_GIGABYTES

    def __post_init__(self) -> None:
        super().__post_init__()
        Options(self.variable, **self._reading)  # It checks them.

    @property
    def _reading(self) -> dict:
        table = {"header": self.header, "decimal": self.decimal}
        return table | {"max_gigabytes": self.max_gigabytes, "config_key": "designers.file"}

    def _matrix(self, secants: Secants, rows: int, seed: int) -> np.ndarray:
        matrix = read_matrix(self.path, self.variable, **self._reading)
        matrix = matrix.T if self.transpose else matrix
        self._check_shape(matrix.shape, rows, secants.dimension)
        return matrix[:rows].copy()

    def _check_shape(self, shape: tuple[int, ...], rows: int, length: int) -> None:
        (height, width), advice = shape, Options(**self._reading).advice
        found = f"The matrix in {self.path} is {shape_text(shape)}"
        found += " once transposed" if self.transpose else ""
        if width != length:
            flipped = "false" if self.transpose else "true"
            fix = (
                f"Use signals of length {width} (data.window or data.patch cuts a file's to size)."
            )
            if height == length:
                fix = advice("transpose", flipped, flipped)
            raise InputError(f"{found}, but the signals have length {length}. {fix}")
        if rows > height:
            raise InputError(f"{found}, so it cannot give {rows} rows. Set rows to {height}.")
        if rows < height and not self.leading_rows:
            raise InputError(
                f"{found}, but rows is {rows}. Set rows to {height}, or use its first {rows}. "
                + advice("leading_rows", "true for that", "true")
            )
