"""What an MRI scanner gives, as config keys: coils' maps, a mask, and k-space on the whole grid."""

import logging
from collections.abc import Collection
from typing import Annotated

import numpy as np

from csbench import operators
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.types import TARGET, Config
from csbench.files.masks import is_centred, read_mask
from csbench.files.options import shape_text
from csbench.files.read import read_grids
from csbench.plugins.objects import Live

log = logging.getLogger("csbench")


def is_set(node: object) -> bool:
    return isinstance(node, dict) and node.get("path") is not None


def _maps(key: str, node: object) -> np.ndarray | None:
    """Of three axes, the shortest counts the coils. MATLAB and BART have it last."""
    if not isinstance(node, dict):
        raise InputError(f"Set {key}.path.")
    if not is_set(node):
        return None
    maps = _grids(key, node)
    if maps.ndim not in (2, 3) or not maps.any():
        raise InputError(f"{key} must be (coils, height, width), and not all zero.")
    return np.moveaxis(maps, np.argmin(maps.shape), 0) if maps.ndim == 3 else maps[None]


IsSet = Annotated[bool, lambda key, node: is_set(node)]
Maps = Annotated[np.ndarray | None, _maps]


def as_decode_keys(config: Config, given: Collection[str]) -> Config:
    """The matrix and the measurements that a mask and k-space stand for; or nothing."""
    maps = _maps("coils", config.get("coils", {}))
    if not is_set(node := config.get("mask", {})):
        if maps is not None:
            raise InputError("coils go with k-space and its mask. Set mask.path.")
        return {}
    if config["matrix"].get("path") != "???" or config.get("block"):
        raise InputError("A mask stands for the matrix. Leave out matrix.path and block.")
    if config["measurements"].get("path") == "???":
        raise InputError("Set measurements.path to the k-space, with zeros where it was not read.")
    kspace, source = _grids("measurements", config["measurements"]), node["path"]
    source = source.value if isinstance(source, Live) else source
    mask = read_mask(source, node["variable"], node["centred"], "mask")
    kspace, mask = _aligned(kspace, mask, maps)
    if _counts_from_the_centre(kspace * mask, node["origin"]):
        middle = np.zeros(mask.shape)
        middle[len(mask) // 2, mask.shape[1] // 2] = 1
        kspace = kspace * np.fft.fft2(middle)
    matrix: operators.Operator = operators.Subsampled("fourier", mask.shape, np.flatnonzero(mask))
    matrix = matrix if maps is None else operators.Coils(matrix, maps)
    y = kspace[..., mask].reshape(len(kspace), -1) + 0j
    if "decoders" not in given and list(config["decoders"]) == ["bpdn_fast"]:  # It cannot take one.
        own = {TARGET: "csbench.decoders.TotalVariation", "backend": "fast"}
        config["decoders"] = {"tv_fast": own}
    config["shape"] = list(mask.shape)  # In place, for the manifest and the report.
    return {
        "matrix": config["matrix"] | {"path": Live(matrix)},
        "measurements": config["measurements"] | {"path": Live(y), "transpose": False},
    }


def _grids(key: str, node: Config) -> np.ndarray:
    if isinstance(path := node["path"], Live):
        values = np.squeeze(validate.array(key, path.value))
        return validate.any_matrix(key, values.reshape(1, -1)).reshape(values.shape)
    return read_grids(path, node.get("variable"), key)


def _aligned(
    kspace: np.ndarray, mask: np.ndarray, maps: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """k-space as (slices, coils, height, width) in NumPy's order, and the mask on its grid."""

    def fits(grid: tuple[int, ...]) -> bool:
        is_alike = maps is None or maps.shape[1:] == grid
        return (
            len(grid) == 2
            and is_alike
            and all(np.equal(mask.shape, grid) | (np.equal(mask.shape, 1)))
        )

    if not fits(kspace.shape[-2:]) and fits(kspace.shape[:2]):  # MATLAB's order.
        kspace = kspace.T.swapaxes(-1, -2)
    coils = 1 if maps is None else len(maps)
    is_stack = (
        kspace.ndim < 4 if coils == 1 else kspace.ndim < 5 and kspace.shape[-3:-2] == (coils,)
    )
    if not (fits(kspace.shape[-2:]) and is_stack):
        also = "with coils.path " if maps is None else f"the maps {shape_text(maps.shape)}, and "
        raise InputError(
            f"The k-space is {shape_text(kspace.shape)} and the mask {shape_text(mask.shape)}. "
            f"Give (slices, height, width), or {also}(slices, coils, height, width)."
        )
    kspace = kspace.reshape(-1, coils, *kspace.shape[-2:])
    mask = np.broadcast_to(mask, kspace.shape[-2:])
    if (centred := is_centred(np.abs(kspace).sum(axis=(0, 1)))) is None:
        raise InputError("The k-space has no peak in its middle or its corner. Is it an image?")
    kspace = np.fft.ifftshift(kspace, (-2, -1)) if centred else kspace
    if (empty := np.mean(~kspace[..., mask].any(axis=(0, 1)))) > 0.25:
        raise InputError(
            f"The k-space is zero at {empty:.0%} of the places that the mask reads. Check that the "
            "two belong together, that neither is transposed, and mask.centred."
        )
    return kspace, mask


def _counts_from_the_centre(kspace: np.ndarray, origin: object) -> bool:
    """Under the wrong answer the image's corners meet in its middle, where the body should be."""
    if validate.choice("mask.origin", origin, ("auto", "centre", "corner")) != "auto":
        return origin == "centre"
    power = np.sum(np.abs(np.fft.ifft2(kspace)) ** 2, axis=(0, 1))
    down, across = (np.abs(np.fft.fftfreq(side)) < 1 / 32 for side in power.shape)
    edges = np.logical_or.outer(down, across)
    as_it_is, shifted = power[edges].mean(), np.fft.ifftshift(power)[edges].mean()
    if max(as_it_is, shifted) < 2 * min(as_it_is, shifted):
        raise InputError(
            "The image has no dark margin to show where its phases count from. Set "
            "mask.origin=centre for k-space from a scanner, or corner for that of a plain fft2."
        )
    log.info(
        "The k-space's phases count from the %s.", "centre" if shifted < as_it_is else "corner"
    )
    return shifted < as_it_is
