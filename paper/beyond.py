"""Sentences on the runs that go beyond the paper, computed from the published tables."""

import pandas as pd

from csbench.report import statistics
from csbench.report.formatting import rounded, spelled
from paper.claims import against, mean, outcome


def fair_ric(rows: pd.DataFrame) -> str:
    return " ".join(
        f"In held-out RIC against {name}, AMUSE is "
        f"{outcome(against(rows, ['rows'], 'ric_test', rival), 'rows', 'rows')}."
        for rival, name in (("pca", "PCA"), ("gaussian", "the Gaussian"))
    )


def fair_recovery(rows: pd.DataFrame) -> str:
    sentences = [
        f"In MSE against {name}, AMUSE is "
        f"{outcome(against(rows, ['snr_db'], 'mse', rival), 'snr_db', 'dB')}."
        for rival, name in (("pca", "PCA"), ("gaussian", "the Gaussian"))
    ]
    return " ".join([*sentences, f"Guessing the mean gives {mean(rows, 'mse_mean_guess')}."])


def designers(rows: pd.DataFrame) -> str:
    """A table of each designer's mean training and held-out RIC."""
    means = rows.groupby(["designer", "rows"], sort=False)[["ric", "ric_test"]].mean()
    best = means.groupby("rows").transform("min").round(3) == means.round(3)
    cells = means.map("{:.3f}".format)
    cells = cells.mask(best, "**" + cells + "**")
    table = (cells["ric"] + " / " + cells["ric_test"]).unstack(sort=False)
    return (
        f"Mean training / held-out RIC, the lowest in bold. The lower bound on the training RIC "
        f"is {mean(rows, 'ric_floor')}.\n\n{markdown(table.rename(columns='{} rows'.format))}"
    )


def prefixes(rows: pd.DataFrame) -> str:
    table = rows.pivot_table("ric", "designer", "rows", sort=False).map("{:.3f}".format)
    return (
        "The RIC on all pairs of the squares. A receiver can stop after any of these row counts of "
        "`nested`, of `pca`, or of `amuse` with η held fixed. `minimax` is designed anew for each."
        f"\n\n{markdown(table.rename(columns='{} rows'.format))}"
    )


def stopping(rows: pd.DataFrame) -> str:
    stopped = rows[rows["rows"] == rows["rows"].max()].dropna(subset="rows_used")
    means = stopped.groupby(["designer", "target_mse"], sort=False)[["rows_used", "mse"]].mean()
    cells = means.apply(lambda own: f"{own['rows_used']:.1f} rows, {own['mse']:.2g}", axis=1)
    table = cells.reset_index(name="cell").pivot(
        index="designer", columns="target_mse", values="cell"
    )
    return (
        "The MSE of the linear decoder on the paper's squares, which also train it. "
        "`amuse_stopped` takes AMUSE's rows in their order until its forecast meets a target, and "
        "`adaptive` also picks which rows. The squares are all alike but for their place, so "
        "stopping gains nothing on them, and both lose to a fixed `pca`. `amuse_stopped` takes the "
        "first rows of one long design, which do worse than a design for just that count."
        f"\n\n{markdown(table.rename(columns='target {:g}'.format))}"
    )


def photos(rows: pd.DataFrame) -> str:
    psnr = rows.groupby("designer")["psnr_db"].mean()
    return (
        f"The PSNR is {psnr['gaussian']:.1f} dB with a random matrix, and "
        f"{psnr['water_filling']:.1f} dB with one that was learned from eight other photographs. "
        "They all come with scikit-image, and are in the public domain or under CC0."
    )


def trade_off(rows: pd.DataFrame) -> str:
    table = rows.pivot_table("ric", "energy", "rows").rename(columns="{} rows".format)
    table["lower bound"] = rows.groupby("energy")["ric_floor"].mean()
    table = table.rename(index=spelled).map("{:.3f}".format)
    return f"The RIC of `minimax` on all pairs.\n\n{markdown(table)}"


def decoders(rows: pd.DataFrame) -> str:
    snr_db = rows["snr_db"].quantile(0.5, interpolation="higher")
    chosen = rows[rows["snr_db"] == snr_db]
    means = statistics.intervals(chosen, ["decoder", "designer"], "mse")
    table = means.pivot_table("mean", "decoder", "designer", sort=False)
    cells = table.map(rounded)
    cells = cells.mask(table.eq(table.min(axis=1), axis=0), "**" + cells + "**")
    return (
        f"Mean MSE at {snr_db:g} dB, each decoder's lowest in bold. Guessing the training mean "
        f"gives {mean(chosen, 'mse_mean_guess')}.\n\n{markdown(cells)}"
    )


def transition(fit: pd.DataFrame) -> str:
    table = fit.set_index("undersampling")[["half_success", "donoho_tanner"]].T
    table.index = pd.Index(["measured", "Donoho–Tanner"], name="m/n")
    return (
        f"The k/m at which half the recoveries succeed lies within "
        f"{fit['difference'].abs().max():.3f} of the theory's.\n\n"
        f"{markdown(table.map('{:.3f}'.format))}"
    )


def markdown(table: pd.DataFrame) -> str:
    lines = [[table.index.name, *table.columns], ["---"] * (table.shape[1] + 1)]
    lines += table.reset_index().to_numpy().tolist()
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
