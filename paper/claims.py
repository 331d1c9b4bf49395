"""The paper's claims, each judged from the published tables. No verdict is written by hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from csbench.report import statistics
from csbench.report.formatting import rounded, spelled

REPRODUCED, IN_REGIME, NOT_REPRODUCED = "reproduced", "reproduced in this regime", "not reproduced"
# Two rows count as one direction when the sine of their angle is below this.
SAME_DIRECTION = 1e-6

Tables = Mapping[str, pd.DataFrame]


@dataclass(frozen=True)
class Claim:
    text: str
    verdict: str
    evidence: str


def judge(tables: Tables) -> list[Claim]:
    """`tables` holds each run's trials by the run's name, and `nesting`."""
    return [
        _beats_random(tables["figure1"]),
        _beats_pca(tables["figure1"], tables["energy_map"]),
        _recovers_better(tables["figure2"], tables["figure2_regimes"]),
        _guarantee(tables["theory"], "theorem_1", "Theorem 1"),
        _guarantee(tables["theory"], "corollary_1", "Corollary 1"),
        _generalises(tables["proposition"]),
        _fountain(tables["nesting"]),
    ]


def verdict(holds: pd.Series) -> str:
    return REPRODUCED if holds.all() else IN_REGIME if holds.any() else NOT_REPRODUCED


def against(rows: pd.DataFrame, keys: Sequence[str], score: str, rival: str) -> pd.DataFrame:
    """AMUSE's paired difference from a rival at each setting."""
    pair = rows[rows["designer"].isin(["amuse", rival])]
    return statistics.paired_differences(pair, [*keys, "designer"], score, {"designer": rival})


def outcome(differences: pd.DataFrame, key: str, unit: str) -> str:
    """As in "better at 40, 80 rows; worse at 10 rows"."""
    phrases = {statistics.BETTER: "better", statistics.WORSE: "worse"}
    found = differences["verdict"].map(phrases).fillna("undecided")
    places = differences.sort_values(key).groupby(found)[key]
    listed = places.agg(lambda values: ", ".join(map(spelled, values)))
    order = (word for word in ("better", "worse", "undecided") if word in listed)
    return "; ".join(f"{word} at {listed[word]} {unit}" for word in order)


def mean(rows: pd.DataFrame, score: str, /, **place: object) -> str:
    for key, value in place.items():
        rows = rows[rows[key] == value]
    return rounded(rows[score].mean())


def _wins(*differences: pd.DataFrame) -> pd.Series:
    return pd.concat(differences)["verdict"] == statistics.BETTER


def _beats_random(figure1: pd.DataFrame) -> Claim:
    differences, rows = against(figure1, ["rows"], "ric", "gaussian"), 80
    return Claim(
        "Figure 1: AMUSE has a lower RIC than a Gaussian matrix",
        verdict(_wins(differences)),
        f"It is {outcome(differences, 'rows', 'rows')}. At {rows} rows the RIC is "
        f"{mean(figure1, 'ric', designer='amuse', rows=rows)} against "
        f"{mean(figure1, 'ric', designer='gaussian', rows=rows)}.",
    )


def _beats_pca(figure1: pd.DataFrame, energy_map: pd.DataFrame) -> Claim:
    differences = against(figure1, ["rows"], "ric", "pca")
    everywhere = against(energy_map, ["energy", "rows"], "ric", "pca")
    own = energy_map[energy_map["designer"] == "amuse"].groupby(["energy", "rows"])["ric"].mean()
    hollow = (own[everywhere[_wins(everywhere)].set_index(["energy", "rows"]).index] >= 1).sum()
    counts = everywhere["verdict"].value_counts()
    return Claim(
        "Figure 1: AMUSE has a lower RIC than PCA",
        verdict(_wins(differences, everywhere)),
        f"At energy {figure1['energy'].iloc[0]:g} it is {outcome(differences, 'rows', 'rows')}. Of "
        f"the {len(everywhere)} settings on the rows × energy map it wins "
        f"{counts.get(statistics.BETTER, 0)} and loses {counts.get(statistics.WORSE, 0)}; in "
        f"{hollow} of those wins its own RIC is above 1, so neither matrix is of use.",
    )


def _recovers_better(figure2: pd.DataFrame, regimes: pd.DataFrame) -> Claim:
    differences = against(figure2, ["snr_db"], "mse", "gaussian")
    others = against(regimes, ["rows", "energy", "snr_db"], "mse", "gaussian")
    elsewhere = " ".join(
        f"With {rows} rows and energy {energy:g}: {outcome(group, 'snr_db', 'dB')}."
        for (rows, energy), group in others.groupby(["rows", "energy"])
    )
    return Claim(
        "Figure 2: signals are recovered better from AMUSE than from a Gaussian matrix",
        verdict(_wins(differences, others)),
        f"With {figure2['rows'].iloc[0]} rows and the searched energy ({mean(figure2, 'energy')} "
        f"on average) it is {outcome(differences, 'snr_db', 'dB')}. {elsewhere}",
    )


def _guarantee(theory: pd.DataFrame, bound: str, name: str) -> Claim:
    designs = theory.drop_duplicates(["designer", "rows", "trial"])
    holds, informative = designs["ric"] <= designs[bound], designs[bound] < 1
    says = (
        f"only from {designs.loc[informative, 'rows'].min()} rows" if informative.any() else "never"
    )
    return Claim(
        f"{name} bounds AMUSE's RIC",
        verdict(holds & informative) if holds.all() else NOT_REPRODUCED,
        f"It holds for {holds.sum()} of {len(holds)} matrices. It is below 1, which the zero "
        f"matrix reaches, {says}.",
    )


def _generalises(cases: pd.DataFrame) -> Claim:
    def broken(measured: str, bound: str) -> pd.Series:
        return cases[measured] > cases[bound] + 1e-9

    worst = broken("perturbed_worst", "proposition_1")
    counts = " and ".join(
        f"{found.sum()} of {len(found)} cases for `{designer}`"
        for designer, found in worst.groupby(cases["designer"])
    )
    return Claim(
        "Proposition 1 bounds the distortion within ε of the data",
        NOT_REPRODUCED if worst.any() else IN_REGIME,
        f"It speaks of the optimum of problem (4), which `minimax` stands for. Worst-case "
        f"perturbations break it in {counts}; random ones in "
        f"{broken('perturbed_random', 'proposition_1').sum()}. The sound bound is broken in "
        f"{broken('perturbed_worst', 'perturbation_bound').sum()}.",
    )


def _fountain(nesting: pd.DataFrame) -> Claim:
    turned = nesting.groupby("designer")["largest_sine"].max()
    return Claim(
        "Rows can be added without changing the earlier ones",
        verdict(turned < SAME_DIRECTION),
        "The sine of the largest turn of an earlier row is "
        f"{turned['amuse_fixed_eta']:.2f} with η held fixed, as `extend` does, and "
        f"{turned['amuse']:.2f} with the paper's η, which depends on the row count.",
    )
