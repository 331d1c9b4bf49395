"""Masks of k-space, under the protocol of ISTA-Net's MRI experiments.

    python benchmarks/mri.py DATA --jobs 2

DATA is a folder with mri/train.npz, mri/test/, mri/masks/ and mri/complex.npz. Each case records to
mri_CASE.csv. A mask's time is wall time on one thread, which a second job can only lengthen.
"""

import functools

import numpy as np
import scipy.io
from common import record_cases

import csbench
from csbench.data import File
from csbench.designers import Fourier, Kspace, MaskFile


@functools.cache
def slices(data):
    test = File(data / "mri/test").wholes().train
    return csbench.Wholes(list(np.load(data / "mri/train.npz")["x"]), test)


def masks(data):
    """The published radial ones by their share in percent, each with its count."""
    counts = {
        path: scipy.io.loadmat(path)["mask_matrix"].sum() for path in data.glob("mri/masks/*")
    }
    return {
        round(10 * n / 256**2) * 10: (MaskFile(path), int(n)) for path, n in sorted(counts.items())
    }


def scored(wholes, designers, decoders, **settings):
    trials = csbench.run(
        "reconstruct", data=wholes, designers=designers, decoders=decoders, **settings
    ).trials
    assert (trials["status"] == "ok").all()
    return trials.assign(psnr_db=trials["psnr_db"].round(2))


def radial(data):
    for percent, (designer, rows) in masks(data).items():
        decoders = ["least_squares", "tv_fast", "patch_prior"]
        trials = scored(slices(data), [designer], decoders, rows=rows, peak=255)
        yield {"percent": percent} | trials.set_index("decoder")["psnr_db"].to_dict()


def points(data):
    designers = {"variable density": Fourier(), "learned": Kspace()}
    trials = scored(slices(data), designers, ["patch_prior"], rows=masks(data)[10][1], peak=255)
    yield from trials[["designer", "true_ratio", "psnr_db", "design_seconds"]].to_dict("records")


def lines(acceleration, data):
    designers = {d: Fourier(d, sampling="lines") for d in ("variable", "equispaced", "low")}
    designers["learned"] = Kspace("lines")
    trials = scored(slices(data), designers, ["patch_prior"], ratio=1 / acceleration, peak=255)
    yield {"acceleration": acceleration} | trials.set_index("designer")["psnr_db"].to_dict()


def complex_slices(data):
    """Neighbours are alike, so the first eight train and the last three are tested."""
    given = list(np.load(data / "mri/complex.npz")["x"])
    designers = {"points": Fourier(), "lines": Fourier(sampling="lines")}
    wholes, decoders = (
        csbench.Wholes(given[:8], given[9:]),
        ["least_squares", "tv_fast", "patch_prior"],
    )
    for name, rows in scored(wholes, designers, decoders, ratio=0.25).groupby("designer"):
        yield {"mask": name} | rows.set_index("decoder")["psnr_db"].to_dict()


if __name__ == "__main__":
    cases = {f"lines_{times}": functools.partial(lines, times) for times in (4, 8)}
    cases |= {"radial": radial, "points": points, "complex": complex_slices}
    record_cases("mri", cases, __doc__)
