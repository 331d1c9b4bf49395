"""A matrix made elsewhere, entered into a comparison as a designer."""

from dataclasses import KW_ONLY, dataclass
from os import PathLike

from csbench.core import linalg, validate
from csbench.core.errors import InputError
from csbench.core.types import Design
from csbench.files.options import MAX_GIGABYTES, Options, as_path, shape_text
from csbench.files.read import read_matrix
from csbench.secants import Secants, checked_request

_CONFIG_KEY = "designers.file"


@dataclass(frozen=True)
class MatrixFile:
    """The matrix Φ in a file, one measurement a row, scaled to the energy asked for.

    `transpose` reads one measurement a column. `leading_rows` takes the first rows when fewer
    are asked for than the file has. The other options are those of `csbench.data.File`.
    """

    takes_complex = True
    path: str | PathLike[str]
    variable: str | None = None
    _: KW_ONLY
    transpose: bool = False
    leading_rows: bool = False
    header: bool | int | str = "auto"
    decimal: str = "auto"
    max_gigabytes: float = MAX_GIGABYTES

    def __post_init__(self) -> None:
        as_path("path", self.path)
        validate.flag("transpose", self.transpose)
        validate.flag("leading_rows", self.leading_rows)
        self._options()

    def design(
        self, secants: Secants, rows: int, energy: float | None = None, seed: int = 0
    ) -> Design:
        checked_request(secants, rows, energy, seed, self)
        matrix = read_matrix(
            self.path,
            self.variable,
            header=self.header,
            decimal=self.decimal,
            max_gigabytes=self.max_gigabytes,
            config_key=_CONFIG_KEY,
        )
        matrix = matrix.T if self.transpose else matrix
        self._check_shape(matrix.shape, rows, secants.dimension)
        return Design(linalg.with_energy(matrix[:rows].copy(), energy), {"status": "ok"})

    def _options(self) -> Options:
        return Options(
            self.variable,
            header=self.header,
            decimal=self.decimal,
            max_gigabytes=self.max_gigabytes,
            config_key=_CONFIG_KEY,
        )

    def _check_shape(self, shape: tuple[int, ...], rows: int, length: int) -> None:
        height, width = shape
        advice = self._options().advice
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
