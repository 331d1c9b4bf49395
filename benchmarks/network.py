"""The trained network beside the other decoders.

    python benchmarks/network.py DATA --jobs 2

DATA holds T91/, BSD400/, Set11/, BSD68/, mitdb/ and mri/. It needs the extra torch. Each case runs
on one core, and its times are wall times of training alone.
"""

import numpy as np
from common import record_cases
from mri import masks, slices
from skimage.metrics import peak_signal_noise_ratio

import csbench
from csbench import Wholes
from csbench.data import File

LONG = {"steps": 15_000, "stages": 8, "width": 48}
TIMES = ["design_seconds", "prior_seconds", "fit_seconds"]


def folder(path):
    return {f"{path.name} {name}": image for name, image in File(path).wholes().train.items()}


def in_blocks(data, name, training, designer, network):
    train = {name: image for each in training for name, image in folder(data / each).items()}
    tests = {each: folder(data / each) for each in ("Set11", "BSD68")}
    results = csbench.run(
        "reconstruct",
        data=Wholes(train, tests["Set11"] | tests["BSD68"]),
        designers=designer,
        decoders={"network": network},
        block=33,
        rows=109,
        peak=255,
    )
    row, found = results.trials.iloc[0], results.recovered(0)
    scores = {
        each: np.mean(
            [peak_signal_noise_ratio(x, found[k], data_range=255) for k, x in own.items()]
        )
        for each, own in tests.items()
    }
    facts = {"matrix": name, "training": " and ".join(training), "step": row["kept_step"]}
    yield facts | scores | {"seconds": row.reindex(TIMES).sum()}


def long(data):
    return in_blocks(data, "end_to_end, longer", ["T91", "BSD400"], ["end_to_end"], LONG)


def default(data):
    return in_blocks(data, "end_to_end", ["T91"], ["end_to_end"], {})


def signs(data):
    return in_blocks(data, "end_to_end, ±1", ["T91"], {"end_to_end": {"constraint": "sign"}}, {})


def beside(job, score, wholes, designer, others, **settings):
    trials = csbench.run(
        "reconstruct", data=wholes, designers=[designer], decoders=["network", *others], **settings
    ).trials
    for row in trials.to_dict("records"):
        seconds = np.nansum([row.get(name, 0) for name in TIMES])
        found = {"job": job, "decoder": row["decoder"], "score": row[score], "seconds": seconds}
        yield found | {"decode_seconds": row["decode_seconds"] / row["signals"]}


def mri(data):
    job, (mask, rows) = "MRI, radial 10% (PSNR)", masks(data)[10]
    return beside(job, "psnr_db", slices(data), mask, ["least_squares"], rows=rows, peak=255)


def adaptive(data):
    wholes, settings = (
        Wholes(folder(data / "T91"), folder(data / "Set11")),
        {"block": 32, "peak": 255},
    )
    job = "Set11, adaptive 10% (PSNR)"
    return beside(job, "psnr_db", wholes, "adaptive", [], ratio=0.1, **settings)


def ecg(data):
    wholes = File(data / "mitdb/train", test_path=data / "mitdb/test").wholes()
    settings = {"block": 512, "rows": 102, "zero_level": 1024}
    for designer, others in (("sparse_binary", ["lmmse", "mixture"]), ("end_to_end", ["lmmse"])):
        yield from beside(f"ECG, {designer} (PRD)", "prd", wholes, designer, others, **settings)


if __name__ == "__main__":
    cases = {case.__name__: case for case in (long, default, mri, adaptive, signs, ecg)}
    record_cases("network", cases, __doc__)
