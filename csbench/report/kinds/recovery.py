"""The report of a run that recovers known signals, flat or whole."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from csbench import report
from csbench.pipeline.flaws import IDEAL
from csbench.pipeline.scores import TARGETS
from csbench.report.formatting import counted, name_of, span
from csbench.report.presentation import Presentation

_EQUAL_LIGHT = (
    "Designs are compared at equal light: the same photons reach each one's patterns, whatever its "
    "energy and its number of rows."
)
_FEEDBACK = (
    "An adaptive design waits for its answers before it picks the next rows, in up to {} rounds "
    "(a causal one in every block). A fixed design needs no such feedback."
)
_NOT_TRAINED = (
    "In {}, training did not beat the linear estimate on validation signals, so the network "
    "answers with that estimate. It may need more steps or more signals."
)
_EXTRAS = (*IDEAL, *TARGETS)
_REFERENCES = {"mse_mean_guess": "mean guess", "predicted_mse": "linear reference"}
_MEAN_GUESS = "The dotted line is the error of answering with the training mean, unmeasured."
_LINEAR_REFERENCE = (
    " The linear reference is the error that water-filling predicts from the training covariance: "
    "the least of any matrix under a linear decoder. A nonlinear decoder can get below it, and "
    "with few training signals even the best linear one stays far above it on new signals."
)


class RecoveryReport(Presentation):
    title = "Recovery"
    grid = ("budget", "bits", "ratio", "rows", "photons", "snr_db", *_EXTRAS, "decoder", "designer")
    other_labels = ("energy", "rows")
    sharing_a_matrix = ("decoder", "snr_db", "photons", "bits", *_EXTRAS)
    ranked = ("mse",)
    other_scores = ("nmse_db", "psnr_db", "exact_rate", "prd", "output_snr_db", "ssim")

    def offered_scores(self, data: Mapping[str, object]) -> list[str]:
        return [s for s in super().offered_scores(data) if s != "ssim" or data["whole"]]

    def ranking_scores(self, study: report.Study) -> tuple[str, ...]:
        if not all(source.data["whole"] for source in study.sources):
            return self.ranked
        return ("psnr_db", "ssim") if study.sources[0].data["has_images"] else ("prd",)

    def shown_scores(self, study: report.Study) -> list[str]:
        """The view's score, and then those that rank by default."""
        return list(dict.fromkeys([*study.scores, *self.ranking_scores(study)]))

    def warnings(self, study: report.Study) -> list[str]:
        return [*report.blank_signals(study), *report.losses_to_the_mean(study)]

    def remarks(self, study: report.Study) -> list[str]:
        unused = dict.fromkeys(filter(None, map(_unused, study.sources)))
        terms = [_EQUAL_LIGHT] if "photons" in study.keys else []
        if study.has("rounds"):
            terms.append(_FEEDBACK.format(span(study.rows["rounds"].dropna())))
        if study.has("kept_step") and (count := study.rows["kept_step"].eq(0).sum()):
            terms.append(_NOT_TRAINED.format(counted(count, "row")))
        return [*terms, *super().remarks(study), *unused]

    def summary(self, study: report.Study) -> list[report.Table]:
        return [report.summary(study, self.shown_scores(study)), *report.fewest_rows(study)]

    def details(self, study: report.Study) -> list[report.Table]:
        scores = (*study.offered_scores, "measured_snr_db", "mse_mean_guess", "expected_mse")
        headings = {score: name_of(score) for score in scores}
        return [
            *report.sensor_table(study),
            *report.signal_tables(study),
            *report.design_table(study),
            *report.means_table(study, "recovery", "All scores", headings),
        ]

    def figures(self, study: report.Study) -> Iterator[report.Picture]:
        yield from self.curves(study)
        yield from report.allocations(study)
        yield from report.masks(study)
        yield from report.whole_recoveries(study)
        yield from report.flat_recoveries(study)
        yield from report.matrix_figures(study)

    def curves(self, study: report.Study) -> Iterator[report.Picture]:
        keys = (*study.varying([k for k in IDEAL if k in study.keys]), "ratio", "snr_db", "photons")
        along = [k for k in (*keys, "rows", "budget") if k in study.keys]
        remark = _MEAN_GUESS * study.has("mse_mean_guess")
        remark += _LINEAR_REFERENCE * study.has("predicted_mse")
        for score in self.shown_scores(study):
            references = (_REFERENCES, remark) if score == "mse" else ()
            yield from report.score_curves(study, score, along, *references)
        yield from report.stopping_curves(study)
        for score in study.scores[:1]:
            yield from report.bit_curves(study, score)


class ReconstructReport(RecoveryReport):
    title = "Whole signals"


def _unused(source: report.Source) -> str:
    limit, pool = source.config["test_signals"], source.data.get("test_signals")
    pool = pool or round((source.config["holdout"] or 1) * source.data["signals"])
    if limit in ("all", None) or limit >= pool:
        return ""
    side = "training" if source.tests_on_training_signals else "test"
    used = f"Only {limit:,} of {pool:,} {side} signals were recovered in a trial"
    return f"{used}; test_signals=all uses all."
