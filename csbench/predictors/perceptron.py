"""The default predictor."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from csbench.core import validate
from csbench.core.linalg import single_thread
from csbench.core.progress import Ticker
from csbench.core.settings import Flag, Settings, number
from csbench.core.targets import Coding, are_classes, checked_targets
from csbench.core.traits import Traits
from csbench.priors.labelled import ridge_path
from csbench.priors.perceptrons import Networks, chances, losses, outputs
from csbench.priors.stored import Prior, stored_array

# With so many training signals, one wide network does better than several narrow ones.
MANY = 10_000
# For few and for many: the networks, their width, the batch and the steps.
PLANS = {False: (5, 64, 64, 1200), True: (1, 192, 256, 3600)}
CHECKS, MOST_CHECKED = 30, 2000
# The leading inputs are brought to one size. Fainter ones stay fainter, and the faintest go.
WHITENED, MOST_INPUTS = 16, 128


@dataclass(frozen=True)
class Perceptron(Settings):
    """Networks of two hidden layers, each stopped where it does best on signals that it left out.

    For quantities they start from ridge regression, so they stay linear if that is best.
    If `balanced`, each class weighs the same, however rare it is.
    """

    effort: Annotated[float, number(above=0, maximum=100)] = 1.0
    balanced: Flag = False

    traits = Traits(complex=True, fits=True)

    def fit(
        self, y: ArrayLike, targets: ArrayLike, groups: ArrayLike | None = None
    ) -> dict[str, np.ndarray]:
        """Arrays for `predict`. `groups` are equal for lines that validation must not part."""
        y = validate.real_matrix("y", y)
        known = checked_targets(targets, len(y))
        coding, rng = Coding.of(known), np.random.default_rng(0)
        numbers = np.unique(range(len(y)) if groups is None else groups, return_inverse=True)[1]
        with single_thread():
            whitener = _whitener(y - (mean := y.mean(axis=0)))
            inputs = ((y - mean) @ whitener).astype(np.float32)
            weights = self._trained(inputs, coding.table(known), numbers, are_classes(known), rng)
        arrays = {f"weights{number}": array for number, array in enumerate(weights)}
        return arrays | vars(coding) | {"mean": mean, "whitener": whitener}

    def predict(self, y: ArrayLike, prior: Prior) -> np.ndarray:
        whitener = stored_array(prior, "whitener", None, None)
        y = validate.real_matrix("y", y, len(whitener)) - stored_array(prior, "mean", len(whitener))
        weights = [stored_array(prior, f"weights{number}", None, None, None) for number in range(7)]
        batches = np.array_split(y @ whitener, len(y) // 4096 + 1)
        answers = np.hstack([outputs(weights, batch)[-1] for batch in batches])
        coding = Coding(*(np.asarray(prior[name]) for name in ("classes", "centre", "scale")))
        answers = chances(answers) if coding.classes.size else answers
        return coding.targets(answers.mean(axis=0))

    def _trained(
        self,
        inputs: np.ndarray,
        wanted: np.ndarray,
        groups: np.ndarray,
        is_classes: bool,
        rng: np.random.Generator,
    ) -> list[np.ndarray]:
        members, width, batch, steps = PLANS[bool(groups.max() >= MANY)]
        members, steps = min(members, groups.max() + 1), max(round(steps * self.effort), CHECKS)
        # In the order of their targets, groups are dealt to the folds in turn.
        keys = np.bincount(groups, wanted @ np.arange(1, wanted.shape[1] + 1)) / np.bincount(groups)
        ranks = np.argsort(np.lexsort((rng.random(len(keys)), keys)))
        folds = ranks[groups] % (members if members > 1 else 20)
        kept = [np.flatnonzero((folds != k) | (not groups.any())) for k in range(members)]
        held = [rng.permutation(np.flatnonzero(folds == k))[:MOST_CHECKED] for k in range(members)]
        if self.balanced and is_classes:
            says = wanted @ (1 / wanted.sum(axis=0, dtype=float))
            kept, held = (
                [rng.choice(own, len(own), p=says[own] / says[own].sum()) for own in side]
                for side in (kept, held)
            )
        networks = Networks(members, (inputs.shape[1], width, wanted.shape[1]), is_classes, rng)
        if not is_classes:
            networks.weights[6][:], networks.weights[5][:] = _ridge(inputs, wanted, kept, held)

        def judged(values: np.ndarray) -> float:
            each = zip(zip(*networks.split(values), strict=True), held, strict=True)
            found = (losses(outputs(w, inputs[at])[-1], wanted[at], is_classes) for w, at in each)
            return float(np.concatenate(list(found)).mean())

        # A running mean of the weights is steadier than the weights themselves.
        steady, ticker = networks.values.copy(), Ticker("Perceptron")
        best, least = steady.copy(), judged(steady)
        drawn = np.stack([rng.choice(own, (steps, batch)) for own in kept], axis=1)
        for step, at in enumerate(drawn, start=1):
            networks.step(inputs[at], wanted[at], step / steps)
            steady += max(10 / (step + 10), 0.01) * (networks.values - steady)
            if step % (steps // CHECKS) == 0:
                ticker.update(f"step {step} of {steps}")
                if (loss := judged(steady)) < least:
                    best, least = steady.copy(), loss
        return networks.split(best)


def _whitener(centred: np.ndarray) -> np.ndarray:
    unit = np.abs(centred).max() or 1.0
    variances, axes = np.linalg.eigh((centred / unit).T @ (centred / unit) / len(centred))
    variances, axes = variances[::-1][:MOST_INPUTS].clip(0), axes[:, ::-1][:, :MOST_INPUTS]
    floor = variances[WHITENED:].max(initial=0) + 1e-14 * (variances[0] or 1)
    axes = axes * np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=0)[None], 0))
    return axes / np.sqrt(variances + floor) / unit


def _ridge(
    inputs: np.ndarray, wanted: np.ndarray, kept: list[np.ndarray], held: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Each fold's weights and offsets, at the one strength that is best on what they left out."""
    paths = [ridge_path(inputs, wanted, *fold) for fold in zip(kept, held, strict=True)]
    errors, weights, offsets = map(np.array, zip(*paths, strict=True))
    best = errors.sum(axis=0).argmin()
    return weights[:, best], offsets[:, best]
