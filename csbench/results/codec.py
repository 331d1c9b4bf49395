"""`csbench.Codec`: all that a sensor and its receiver need, in one file."""

import dataclasses
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from csbench import decoders
from csbench.core import contracts, saving, validate
from csbench.core.atomic import write_atomically
from csbench.core.complex import is_complex, standard_noise
from csbench.core.errors import InputError
from csbench.core.types import Dataset, Recovery
from csbench.noise.measurement import Measurement, of_real_signals
from csbench.priors import bases

FORMAT_VERSION = 1


class Codec:
    """A matrix, a built-in decoder with all that it learned from `train`, and the noise level.

    `sigma` is the standard deviation of the noise on a measurement. `train` is an array of signals
    or a `Dataset`; the codec keeps what the decoder's `learn` takes from it. `real_signals`
    says that a complex matrix measures real signals; by default it does if `train` is real.
    """

    def __init__(
        self,
        matrix: ArrayLike,
        decoder: Any,
        sigma: float = 0.0,
        train: Any = None,
        *,
        real_signals: bool | None = None,
    ) -> None:
        if getattr(decoders, type(decoder).__name__, None) is not type(decoder):
            raise InputError(
                f"A codec holds no code, so its decoder must be one of csbench.decoders, such as "
                f"Mixture(), not {type(decoder).__name__}."
            )
        if getattr(decoder, "denoiser", None) is not None:
            raise InputError("A codec holds no code, so it cannot hold a denoiser of your own.")
        self.matrix = validate.any_matrix("matrix", matrix).copy()
        self.decoder, self.sigma = decoder, validate.number("sigma", sigma, minimum=0)
        known = train.signals if isinstance(train, Dataset) else train
        is_known = known is not None and not isinstance(known, Mapping)
        self.real_signals = (
            is_known and not np.iscomplexobj(known) if real_signals is None else bool(real_signals)
        )
        self._prior: Mapping[str, np.ndarray] | None = None
        if bases.is_own(basis := getattr(decoder, "basis", "")):  # A file may change, or be gone.
            atoms = train.get("dictionary", basis) if isinstance(train, Mapping) else basis
            atoms = bases.own_atoms(atoms, self.matrix.shape[1])
            self.decoder = decoder = dataclasses.replace(decoder, basis=atoms)
        if isinstance(train, Mapping):  # What the decoder has learned already.
            self._prior = train
        elif train is not None and hasattr(decoder, "learn"):
            data = contracts.checked_dataset(
                train if isinstance(train, Dataset) else Dataset(train)
            )
            validate.any_matrix("train", data.signals, self.matrix.shape[1])
            self._prior = decoder.learn(data)
        elif hasattr(decoder, "learn"):  # Ask now for the training signals, if it needs any.
            self.recover(np.zeros(len(self.matrix)))

    def __repr__(self) -> str:
        shape = "{} × {}".format(*self.matrix.shape)
        return f"<Codec: a {shape} matrix, {type(self.decoder).__name__}, sigma {self.sigma:.3g}>"

    def measure(self, signals: ArrayLike, noise_seed: int | None = None) -> np.ndarray:
        """Φx for each signal, one a row. With `noise_seed`, noise of deviation `sigma` is added."""
        if isinstance(signals, np.ndarray) and signals.ndim == 3:
            signals = signals.reshape(len(signals), -1)
        signals = validate.any_rows("signals", signals, self.matrix.shape[1])
        if self.real_signals and np.imag(signals).any():
            raise InputError("This codec recovers real signals, and these are complex.")
        y = signals @ self.matrix.T
        if noise_seed is None:
            return y
        rng = np.random.default_rng(validate.whole_number("noise_seed", noise_seed, minimum=0))
        return y + self.sigma * standard_noise(rng, y.shape, is_complex(y))

    def recover(self, y: ArrayLike, sigma: float | None = None) -> Recovery:
        """The signals behind these measurements, one a row. `sigma` replaces the codec's own."""
        y = validate.any_rows("y", y, len(self.matrix))
        return solve(self, Measurement(self.matrix, y, self.sigma if sigma is None else sigma))

    def save(self, path: str | PathLike[str]) -> None:
        if Path(path).suffix.lower() != ".npz":
            raise InputError(f"Cannot write {path}: a codec's name ends in .npz.")
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(Path(path), bytes(self))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Codec":
        """Read a codec. The file holds numbers and text, and nothing in it is run."""
        matrix, info = saving.load(path, "codec")
        try:
            if (version := info["codec_format"]) > FORMAT_VERSION:
                raise InputError(f"{path} has format {version}. Upgrade csbench to read it.")
            if info["decoder"] not in dir(decoders):
                raise InputError(f"{path} needs the decoder {info['decoder']}. Upgrade csbench.")
            decoder = getattr(decoders, info["decoder"])(**_under("setting.", info))
            prior = _under("prior.", info) if info["has_prior"] else None
            return cls(matrix, decoder, info["sigma"], prior, real_signals=info["real_signals"])
        except (KeyError, TypeError):
            raise InputError(
                f"{path} is not a whole codec. Make one with experiment=recommend."
            ) from None

    def __bytes__(self) -> bytes:
        """The file's content: a design's .npz, whose `info` holds the rest."""
        settings = {f.name: getattr(self.decoder, f.name) for f in dataclasses.fields(self.decoder)}
        info = (
            {"codec_format": FORMAT_VERSION, "decoder": type(self.decoder).__name__}
            | {"sigma": self.sigma, "has_prior": self._prior is not None}
            | {"real_signals": self.real_signals}
            | {f"setting.{name}": value for name, value in settings.items()}
            | {f"prior.{name}": np.asarray(array) for name, array in (self._prior or {}).items()}
        )
        return saving.encoded(".npz", self.matrix, info)


def solve(codec: Codec, measured: Measurement) -> Recovery:
    """With the codec's decoder, also for measurements that are already in their real form."""
    if codec.real_signals:
        measured = of_real_signals(measured)
    used = measured.matrix.any(axis=1)  # A zero row measures only noise.
    learned = {} if codec._prior is None else {"prior": codec._prior}
    matrix, y = measured.matrix[used], measured.y[:, used]
    return codec.decoder.decode(matrix, y, measured.sigma, None, **learned)


def _under(prefix: str, info: dict[str, Any]) -> dict[str, Any]:
    return {
        key.removeprefix(prefix): value for key, value in info.items() if key.startswith(prefix)
    }
