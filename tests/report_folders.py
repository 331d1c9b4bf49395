"""Run folders with made-up scores, so that tests of the report choose every number."""

import itertools

import numpy as np

from csbench import experiments, load_results, report
from csbench.core.layout import Layout
from csbench.results import table
from csbench.results.folders import Folder
from csbench.results.format import LAYOUT, write_manifest
from csbench.results.store import npz

HOSTILE = "<b>a_b & $5% =SUM(1)"


def load(folders, view=None):
    return experiments.collect([Folder(folder) for folder in folders], view)


def write_report(folders, out, view):
    report.write_report(load(folders, view), Folder(out))


def terminal_summary(folders, view):
    return report.terminal_summary(load(folders, view))


def noisy(row):
    """A score that falls with the rows, and differs by method and by trial."""
    seed = [row["trial"], row["rows"], *row["designer"].encode()]
    return (
        4 / row["rows"]
        + 0.02 * len(row["designer"][:12])
        + np.random.default_rng(seed).random() / 20
    )


def write_run(folder, kind="ric", score=noisy, config=None, data_hash="a", **axes):
    """`score` gives a row's main score, or the status of a row that has none."""
    grid = {"designer": ["amuse", "gaussian"], "rows": [10, 20], "budget": ["25"]}
    grid |= {"decoder": ["lmmse"], "snr_db": [0.0, 20.0]} if kind == "recovery" else {}
    grid |= {"trial": range(3)} | axes
    folder.mkdir(parents=True)
    rng = np.random.default_rng(0)
    np.save(folder / "matrix.npy", rng.standard_normal((2, 16)))
    gains, signals = np.linspace(0.5, 1.5, 201), rng.random((2, 16))
    np.savez(folder / "details.npz", gains=gains, originals=signals, recovered=signals / 2)
    rows = []
    for values in itertools.product(*grid.values()):
        row = dict(zip(grid, values, strict=True)) | {"energy": None}
        value = score(row)
        if isinstance(value, str):
            cause = None if value == "pending" else f"ValueError: {HOSTILE}"
            rows.append(row | {"status": value, "cause": cause, "ric": None})
            continue
        row |= {"status": "ok", "ric": value, "matrix": "matrix.npy", "details": "details.npz"}
        if kind == "recovery":
            row |= {"mse": value, "mse_mean_guess": 1.0, "signals": 2, "unsolved": 1}
        elif (config or {}).get("holdout") != 0:
            row |= {"ric_test": value + 0.1, "ric_floor": 0.01}
        rows.append(row)
    table.write(Folder(folder), rows)
    settings = {"seed": 0, "holdout": 0.25, "secants": 100, "test_secants": "all", "energy": 25}
    settings |= {"trials": len(grid["trial"]), "energy_rule": "exact", "test_signals": 2}
    settings |= {"kind": kind} | (_NOISE if kind == "recovery" else {})
    for role in {"designer", "decoder"} & set(grid):
        settings[f"{role}s"] = {label: {"_target_": "some.Method"} for label in grid[role]}
    data = {"name": "made_up", "hash": data_hash, "signals": 9, "length": 16, "image_shape": [4, 4]}
    data |= {"whole": False, "has_images": True, "channels": 1, "groups": None}
    facts = {"kind": kind, "command": f"csbench '+x={HOSTILE}'", "data": data}
    facts |= {"table_rows": len(rows)}
    write_manifest(Folder(folder), facts | {"config": settings | (config or {})} | _MACHINE)
    return folder


def write_signals(folder, signals, layout, methods, *, whole=False, matrix=None, **options):
    """One trial of made-up recoveries: each line of `methods` has a `designer` and a `gain` on the
    `signals`, and may have further columns. Whole signals are a dict by name."""
    out, rows = Folder(folder), []
    values = list(signals.values()) if whole else signals
    out.write(LAYOUT, npz(layout.arrays()))
    out.write("originals.npz", npz(signals if whole else {}))
    np.save(folder / "matrix.npy", np.eye(3, layout.length) if matrix is None else matrix)
    for number, method in enumerate(methods):
        recovered = [method["gain"] * signal for signal in values]
        mse = np.array(
            [np.nanmean(abs(a - b) ** 2) for a, b in zip(values, recovered, strict=True)]
        )
        power = np.array([np.nanmean(abs(signal) ** 2) for signal in values])
        mse[[np.nanstd(signal) == 0 for signal in values]] = np.nan
        nmse = 10 * np.log10(mse / power)
        each = {"mse": mse, "nmse_db": nmse, "psnr_db": -10 * np.log10(mse / 49)}
        each |= {"prd": 100 * 10 ** (nmse / 20), "output_snr_db": -nmse, "exact_rate": 0 * mse}
        each |= {"ssim": 1 / (1 + mse)} if whole and layout.is_image else {}
        row = {"designer": None} | ({"ratio": 0.25} if whole else {})
        row |= {"rows": 3, "budget": "rows", "trial": 0, "decoder": "lmmse", "snr_db": 20.0}
        row |= {"status": "ok", "true_ratio": 0.25, "peak": 7.0, "zero_level": 0.0}
        row |= {"signals": len(values), "blank": np.isnan(mse).sum(), "mse_mean_guess": 1e3}
        row |= {"matrix": "matrix.npy", "details": f"{number}.npz"}
        row |= {score: np.nanmean(found) for score, found in each.items()}
        if whole:
            row |= {"originals": "originals.npz", "recovered": f"wholes{number}.npz"}
            out.write(row["recovered"], npz(dict(zip(signals, recovered, strict=True))))
            each["name"] = list(signals)
        else:
            each |= {"originals": signals[:8], "recovered": recovered[:8]}
        out.write(row["details"], npz(each))
        rows.append(row | {key: value for key, value in method.items() if key != "gain"})
    table.write(out, rows)
    kind = options.get("kind", "recovery")
    config = {
        "kind": kind,
        "seed": 0,
        "holdout": 0.25,
        "secants": 9,
        "test_secants": 9,
        "trials": 1,
    }
    config |= {"energy": "rows", "test_signals": "all"} | _NOISE | options.get("config", {})
    data = {"name": "made_up", "hash": "a", "signals": 40, "length": layout.length, "whole": whole}
    data |= {"image_shape": layout.image_shape, "has_images": layout.is_image}
    facts = {"kind": kind, "command": "csbench", "data": data, "table_rows": len(rows)}
    write_manifest(out, facts | {"config": config} | _MACHINE)
    return folder


def field():
    """A sea around an island, whose first row of values lies furthest south."""
    lat, lon = np.linspace(-30, 30, 13)[:, None], np.linspace(100, 195, 20)
    mask = (np.hypot(lat - 10, lon - 130) > 14)[None]
    layout = Layout((1, 13, 20), True, None, mask, {"lat (°N)": lat, "lon (°E)": lon})
    return np.array([(lat + np.sin(lon / n) * 9)[mask[0]] for n in (7, 11, 17, 23)]), layout


def write_multirun(folder, key, values, started, **options):
    """Only the first `started` jobs have run."""
    jobs = [{"folder": f"job{i}", "swept": {key: value}} for i, value in enumerate(values)]
    folder.mkdir()
    rows = []
    for job in jobs[:started]:
        found = load_results(write_run(folder / job["folder"], **options))
        for name in ("matrix", "details"):
            found[name] = f"{job['folder']}/" + found[name]
        rows += [{"job": job["folder"]} | job["swept"] | row for row in found.to_dict("records")]
    if rows:
        table.write(
            Folder(folder), [{k: None if v != v else v for k, v in row.items()} for row in rows]
        )
    text_keys = [key] if any(isinstance(value, str) for value in values) else []
    facts = {"kind": "multirun", "command": "csbench -m", "jobs": jobs, "text_keys": text_keys}
    write_manifest(Folder(folder), facts | _MACHINE)
    return folder


_NOISE = {"noise": {"_target_": "csbench.noise.CommonVariance"}, "snr_db": 20}
_MACHINE = {"versions": {"csbench": "0"}, "commit": None, "machine": {"system": "any", "cores": 1}}
