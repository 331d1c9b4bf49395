"""A run's protocol in words, from its config."""

from typing import Any

from csbench.report import words
from csbench.report.study import Source, Study

PAPER_PROTOCOL = "The paper's protocol: tested on the training signals."
PARTLY_PAPER_PROTOCOL = (
    "Runs with holdout=0 follow the paper's protocol: tested on the training signals."
)
MAX_PROTOCOLS = 8
_NOISE = {
    "CommonVariance": "is added after sensing, with one variance for all designs: the one that "
    "gives a Gaussian matrix of the same energy the stated SNR",
    "OwnSnr": "is added after sensing, with the variance that gives each design the stated SNR",
    "BeforeSensing": "is added to the signal before sensing, and whitened for the decoder",
}


def protocols(study: Study) -> list[tuple[str, dict[str, str]]]:
    """Sentences by topic, for each distinct protocol under the names of the jobs that had it."""
    jobs: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for source in study.sources:
        swept = " ".join(f"{key}={value}" for key, value in source.swept.items())
        name = f"{source.name} {swept}".strip() if "run" in study.keys else swept
        jobs.setdefault(tuple(describe(source).items()), []).append(name)
    return [(words.shortened("; ".join(names), 200), dict(text)) for text, names in jobs.items()]


def describe(source: Source) -> dict[str, str]:
    config, kind = source.config, source.manifest["kind"]
    if kind == "decode":
        return {
            "Input": f"The matrix in {config['matrix']['path']} and the measurements in "
            f"{config['measurements']['path']}, with noise of deviation {config['sigma']}.",
            "Scores": "The true signals are unknown, so a small residual shows only that an answer "
            "fits the measurements.",
        }
    if kind == "phase_transition":
        signs = "non-negative" if config["nonnegative"] else "signed"
        return {
            "Signals": f"Sparse, {signs}, of length {config['length']}; "
            f"{config['test_signals']} for each matrix and sparsity, measured without noise.",
            "Energy": f"Every matrix is scaled to an energy of exactly {config['energy']}.",
            "Success": "A recovery is exact if its error is at most 0.001 of the signal's norm.",
            "Trials": f"{config['trials']} from seed {config['seed']}, each with new matrices "
            "and signals.",
        }
    text = {"Data": _data(source), "Split": _split(source), "Secants": _secants(source)}
    text["Energy"] = _energy(config, kind)
    if kind == "recovery":
        text["Noise"] = _noise(config)
    return text | {"Trials": _trials(source)}


def _data(source: Source) -> str:
    data = source.data
    name = (source.config.get("data") or {}).get("path") or data["name"]
    shape = " ({} × {} images)".format(*data["image_shape"]) if data.get("image_shape") else ""
    return f"{name}: {data['signals']:,} distinct signals of length {data['length']:,}{shape}."


def _split(source: Source) -> str:
    if source.tests_on_training_signals:
        return f"{PAPER_PROTOCOL} The scores say nothing about new signals."
    unseen = "No method sees them, and all methods share the split."
    if count := source.data.get("test_signals"):
        return f"The data's own {count:,} test signals are held out. {unseen}"
    share = f"{100 * source.config['holdout']:g}%"
    if source.data.get("cut_in_pieces"):
        return f"A stretch of {share} of the pieces is held out, apart from all others. {unseen}"
    return f"{share} of the signals are held out before any secant is formed. {unseen}"


def _secants(source: Source) -> str:
    def pairs(count: Any) -> str:
        return "all pairs" if count in ("all", None) else f"up to {count:,} random pairs"

    text = f"Designers get {pairs(source.config['secants'])} of training signals."
    if source.tests_on_training_signals:
        return text
    return f"{text} The held-out RIC is over {pairs(source.config['test_secants'])} of the others."


def _energy(config: dict[str, Any], kind: str) -> str:
    if kind == "theory":
        text = "Every matrix keeps the scale that its designer gave it for the budget"
    elif config["energy_rule"] == "exact":
        text = "Every matrix is scaled to exactly the budget (energy_rule=exact)"
    else:
        text = (
            "Every matrix gets the scale within the budget that is best on the training secants "
            "(energy_rule=at_most)"
        )
    text += "; its energy is the sum of its squared entries."
    budgets = config["energy"] if isinstance(config["energy"], list) else [config["energy"]]
    if None in budgets or "free" in budgets:
        keeps_scale = kind == "ric" and config["energy_rule"] == "exact"
        text += " With free energy the designer has no limit"
        if kind == "recovery":
            text += ", and its matrix is then scaled to one unit of energy a row"
        text += ", and its scale is kept." if keeps_scale else "."
    if "rows" in budgets:
        text += " With energy = rows, the budget is one unit a row."
    if "search" in budgets:
        searcher = config["energy_search"]["_target_"].rpartition(".")[2]
        text += f" With searched energy, all get the budget that {searcher} picks in that trial."
    return text


def _noise(config: dict[str, Any]) -> str:
    target = config["noise"]["_target_"]
    rule = _NOISE.get(target.removeprefix("csbench.noise."), f"comes from {target}")
    count = "All" if config["test_signals"] in ("all", None) else f"Up to {config['test_signals']}"
    return f"Noise {rule}. {count} signals are recovered in a trial, with the same draws for all."


def _trials(source: Source) -> str:
    text = f"{source.config['trials']}, from seed {source.config['seed']}."
    if source.config["trials"] == 1:
        return f"{text} One trial gives no interval, and no test of a difference."
    resplit = not source.tests_on_training_signals and not source.data.get("test_signals")
    return (
        f"{text} Trials {'re-split one data set' if resplit else 'reuse the same signals'} and "
        "redraw what is random. The intervals show that spread, and not what new data would give."
    )
