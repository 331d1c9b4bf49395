"""A run's protocol in words, from its config."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from csbench.report.words import PAPER_PROTOCOL, counted

if TYPE_CHECKING:
    from csbench.report import Source

EQUAL_LIGHT = (
    "Designs are compared at equal light: the same photons reach each one's patterns, whatever its "
    "energy and its number of rows."
)
_NOISE = {
    "CommonVariance": "is added after sensing, with one variance for all designs: the one that "
    "gives a Gaussian matrix of the same energy the stated SNR",
    "OwnSnr": "is added after sensing, with the variance that gives each design the stated SNR",
    "BeforeSensing": "is added to the signal before sensing, and whitened for the decoder",
    "Poisson": "is that of counting photons. The same light reaches every design, each row gets an "
    "equal time, and a row with both signs takes two exposures of half that time",
}


def design_protocol(source: Source, scaling: str, if_free: str = "") -> dict[str, str]:
    """`scaling` says how matrices are scaled, and `if_free` what follows from no limit."""
    return {
        "Data": _data(source),
        "Split": _split(source),
        "Secants": _secants(source),
        "Energy": _energy(source.config, scaling, if_free),
        "Trials": _trials(source),
    }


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


def _energy(config: dict[str, Any], scaling: str, if_free: str) -> str:
    text = f"{scaling}; its energy is the sum of its squared entries."
    budgets = config["energy"] if isinstance(config["energy"], list) else [config["energy"]]
    if None in budgets or "free" in budgets:
        text += f" With free energy the designer has no limit{if_free}."
    if "rows" in budgets:
        text += " With energy = rows, the budget is one unit a row."
    if "search" in budgets:
        searcher = config["energy_search"]["_target_"].rpartition(".")[2]
        text += f" With searched energy, all get the budget that {searcher} picks in that trial."
    return text


def noise_protocol(config: dict[str, Any]) -> str:
    target = config["noise"]["_target_"]
    rule = _NOISE.get(target.removeprefix("csbench.noise."), f"comes from {target}")
    text = f"Noise {rule}."
    if config["bits"] is not None:
        text += " A converter then rounds all rows over one range, set from the training signals."
    if config["design_snr_db"] is not None:
        text += f" Designers that ask for the noise level assume {config['design_snr_db']} dB."
    return text


def _trials(source: Source) -> str:
    text = f"{source.config['trials']}, from seed {source.config['seed']}."
    if source.config["trials"] == 1:
        return f"{text} One trial gives no interval, and no test of a difference."
    resplit = not source.tests_on_training_signals and not source.data.get("test_signals")
    return (
        f"{text} Trials {'re-split one data set' if resplit else 'reuse the same signals'} and "
        "redraw what is random. The intervals show that spread, and not what new data would give."
    )


def whole_protocol(source: Source) -> dict[str, str]:
    config, data = source.config, source.data
    name = (config.get("data") or {}).get("path") or data["name"]
    kind = "image" if data["has_images"] else "recording"
    measuring = "Each signal is measured at once, by an operator with one unit of energy a row."
    if config["block"] is not None:
        measuring = (
            f"Each signal is padded with zeros to whole blocks of {data['length']:,} values. One "
            f"matrix measures them all. Methods learn from up to {config['pieces']:,} blocks cut "
            f"at random places. {_energy(config, 'The matrix is scaled to the budget', '')}"
        )
    if config["zero_level"]:
        measuring += f" The zero level, {config['zero_level']:g}, is subtracted first."
    return {
        "Data": f"{name}: {counted(data['signals'], kind)}.",
        "Split": _split(source),
        "Measuring": measuring,
        "Noise": noise_protocol(config),
        "Scores": f"Each {kind} is scored whole, and the scores are averaged. Images on a usual "
        "scale are clipped to it first. The column peak has the peak of the PSNR and the SSIM.",
        "Trials": _trials(source),
    }
