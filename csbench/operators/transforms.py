"""Fast square transforms of batches of images, (count, height, width), and their adjoints.

Every pattern has unit length. They are orthogonal too, but for Hadamard's on a side that is not a
power of two.
"""

from collections.abc import Callable, Iterator

import numpy as np
import scipy

from csbench.core.errors import InputError
from csbench.operators import walsh

DEFAULT_WAVELET = "db4"


def check_name(setting: str, name: object, others: tuple[str, ...]) -> None:
    """It must be a wavelet or one of `others`."""
    if not isinstance(name, str) or not (name in others or _is_wavelet(name)):
        raise InputError(
            f"{setting} must be {', '.join(others)}, wavelet or an orthogonal wavelet of "
            f"PyWavelets (haar, db4, sym8, coif2, ...), not {name!r}."
        )


def _is_wavelet(name: str) -> bool:
    if name in ("wavelet", "haar", "db2", "db4"):  # These are known without a slow import.
        return True
    import pywt

    # PyWavelets calls dmey orthogonal, but its filter is so only to two digits.
    return (
        name != "dmey" and name in pywt.wavelist(kind="discrete") and pywt.Wavelet(name).orthogonal
    )


def is_orthonormal(name: str, grid: tuple[int, int]) -> bool:
    return name != "hadamard" or all(side.bit_count() == 1 for side in grid)


def has_constant(name: str, grid: tuple[int, int]) -> bool:
    """Whether a constant is one pattern. On a side that is no power of two it is many wavelets."""
    return name != "pixels" and (name in _PAIRS or all(side.bit_count() == 1 for side in grid))


def analyse(name: str, images: np.ndarray) -> np.ndarray:
    """Each image's coefficients, the constant or coarsest one first."""
    if name in _PAIRS:
        return _PAIRS[name][0](images)
    import pywt

    coefficients = images.copy()
    for values in _pyramid(coefficients):
        paired = values.shape[-1] // 2 * 2
        coarse, detail = pywt.dwt(values[..., :paired], _filter(name), mode="periodization")
        # An odd last sample joins the approximation as it is: padding would cost orthogonality.
        values[...] = np.concatenate([coarse, values[..., paired:], detail], axis=-1)
    return coefficients


def synthesise(name: str, coefficients: np.ndarray) -> np.ndarray:
    """The adjoint of `analyse`."""
    if name in _PAIRS:
        return _PAIRS[name][1](coefficients)
    import pywt

    images = coefficients.copy()
    for values in reversed(list(_pyramid(images))):
        half = values.shape[-1] // 2
        paired = pywt.idwt(values[..., :half], values[..., -half:], _filter(name), "periodization")
        values[...] = np.concatenate([paired, values[..., half:-half]], axis=-1)
    return images


def analyse_together(name: str, signals: np.ndarray) -> np.ndarray:
    """For (..., channels, height, width). A DCT across the channels gathers what they share."""
    if name != "pixels" and signals.shape[-3] > 1:
        signals = scipy.fft.dct(signals, axis=-3, norm="ortho")
    return analyse(name, signals)


def synthesise_together(name: str, coefficients: np.ndarray) -> np.ndarray:
    """The adjoint of `analyse_together`."""
    if name != "pixels" and coefficients.shape[-3] > 1:
        coefficients = scipy.fft.idct(coefficients, axis=-3, norm="ortho")
    return synthesise(name, coefficients)


def negated(frequencies: np.ndarray) -> np.ndarray:
    """An array over an image's frequencies, with each value moved to its frequency's negative."""
    return np.roll(frequencies[..., ::-1, ::-1], 1, axis=(-2, -1))


def _hartley(images: np.ndarray) -> np.ndarray:
    """Each pattern is a frequency's cosine plus its sine. The transform is its own inverse."""
    if np.iscomplexobj(images):
        return _hartley(images.real) + 1j * _hartley(images.imag)
    waves = scipy.fft.fft2(images, norm="ortho")
    return waves.real - waves.imag


_PAIRS: dict[str, tuple[Callable[[np.ndarray], np.ndarray], ...]] = {
    "pixels": (np.asarray, np.asarray),
    "dct": (
        lambda images: scipy.fft.dctn(images, axes=(-2, -1), norm="ortho"),
        lambda coefficients: scipy.fft.idctn(coefficients, axes=(-2, -1), norm="ortho"),
    ),
    "fourier": (
        lambda images: scipy.fft.fft2(images, norm="ortho"),
        lambda coefficients: scipy.fft.ifft2(coefficients, norm="ortho"),
    ),
    "hadamard": (walsh.analyse, walsh.synthesise),
    "hartley": (_hartley, _hartley),
}


def _filter(name: str) -> str:
    return DEFAULT_WAVELET if name == "wavelet" else name


def _pyramid(images: np.ndarray) -> Iterator[np.ndarray]:
    """The views whose last axis the periodic wavelet pyramid splits in turn, down to one value."""
    height, width = images.shape[-2:]
    while height > 1 or width > 1:
        approximation = images[..., :height, :width]
        if width > 1:
            yield approximation
        if height > 1:
            yield approximation.swapaxes(-2, -1)
        height, width = (height + 1) // 2, (width + 1) // 2
