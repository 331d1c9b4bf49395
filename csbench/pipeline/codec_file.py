"""A codec on disk: a design's .npz whose `info` holds the rest. See docs/reference/formats.md."""

from collections.abc import Sequence
from os import PathLike

import numpy as np

from csbench import operators
from csbench.core import saving, validate
from csbench.core.errors import InputError
from csbench.core.layout import Layout, under
from csbench.core.types import Config
from csbench.pipeline.fitted import Fitted
from csbench.plugins import adapter
from csbench.plugins.parts import Part, as_value
from csbench.priors.gaussian import GaussianLearner, shareable

FORMAT_VERSION = 2


class NotStorableError(InputError):
    def __init__(self, decoder: Part | None) -> None:
        what = "an operator of your own."
        if decoder and decoder.target.startswith("sklearn."):
            what = "a scikit-learn estimator. Use the predictor perceptron, or results.codec(row)."
        elif decoder:
            what = f"{decoder.target}. Give it learn(train), whose arrays decode gets as prior=."
        super().__init__(f"A codec holds no code and no training signals, so it cannot hold {what}")


def content(fitted: Sequence[Fitted]) -> bytes:
    fitted = [each.with_fit() for each in fitted]  # An older prior holds the training signals.
    first = fitted[0]
    decoder, instrument = first.decoder, first.instrument
    settings = plain_settings(decoder)
    if settings is None and first.prior is None:
        raise NotStorableError(decoder)
    info: Config = {
        "codec_format": FORMAT_VERSION,
        "decoder": decoder.target.rpartition(".")[2],
        "own_decoder": settings is None,
        "has_prior": first.prior is not None and not first.is_fit,
        "real_signals": instrument.real_signals,
        "instruments": len(fitted),
    }
    groups = {"setting": settings or {}, "layout": instrument.layout.arrays()}
    groups["prior"] = dict(first.prior or {}) if info["has_prior"] else {}
    learner = None if settings is None else decoder.traits.learner  # No plug-in is imported.
    if info["has_prior"] and isinstance(learner, GaussianLearner):
        groups["prior"] = shareable(groups["prior"])
    for number, each in enumerate(fitted):
        groups[f"instrument{number}"] = each.state()
        if not isinstance(matrix := each.instrument.matrix, np.ndarray):
            if (arrays := operators.stored(matrix)) is None:
                raise NotStorableError(None)
            groups[f"operator{number}"] = arrays
        elif number:
            groups[f"operator{number}"] = {"dense": matrix}
    info |= {f"{group}.{k}": v for group, values in groups.items() for k, v in values.items()}
    is_dense = isinstance(instrument.matrix, np.ndarray)
    return saving.encoded(
        ".npz", np.asarray(instrument.matrix if is_dense else np.zeros((0, 0))), info
    )


def read(path: str | PathLike[str], named: Sequence[Part] = ()) -> list[Fitted]:
    """A decoder that is not built in must be among those that the caller `named`."""
    matrix, info = saving.load(path, "codec")
    try:
        if (version := info["codec_format"]) > FORMAT_VERSION:
            raise InputError(f"{path} has format {version}. Upgrade csbench to read it.")
        if version == 1:
            info = _from_format_1(matrix, info)
        layout, decoder = Layout.from_arrays(under("layout.", info)), _decoder(path, info, named)
        prior, found = under("prior.", info) if info["has_prior"] else None, []
        for number in range(max(info["instruments"], 1)):
            stored = under(f"operator{number}.", info) or {"dense": matrix}
            own = (
                operators.rebuilt(stored)
                if "kind" in stored
                else validate.any_matrix("Its matrix", stored["dense"])
            )
            state = under(f"instrument{number}.", info)
            found.append(
                Fitted.from_state(state, own, decoder, prior, layout, info["real_signals"])
            )
            if found[-1].instrument.layout.length != own.shape[1]:
                raise KeyError("block")
        return found
    except InputError:
        raise
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path} is not a whole codec. Export it from its run again.") from None


def plain_state(layout: Layout, sigma: float, zero_level: float = 0.0) -> dict[str, np.ndarray]:
    """`Fitted.state` where there is no more to it than this."""
    own = {"block": layout.shape, "zero_level": [zero_level], "sigma": sigma, "ceiling": 0}
    return {name: np.array(value) for name, value in own.items()}


def _from_format_1(matrix: np.ndarray, info: Config) -> Config:
    layout = Layout.of(info.get("setting.image_shape"), matrix.shape[-1])
    state = plain_state(layout, validate.number("Its sigma", info["sigma"], minimum=0))
    added = {f"layout.{name}": array for name, array in layout.arrays().items()}
    added |= {f"instrument0.{name}": array for name, array in state.items()}
    return info | added | {"instruments": 1, "own_decoder": False}


def plain_settings(decoder: Part) -> Config | None:
    """Those of a built-in decoder, if they are all numbers, text and arrays."""
    if (
        not adapter.is_public(decoder.target, "decoders", "predictors")
        or len(list(decoder.family())) > 1
    ):
        return None
    settings = adapter.settings_of(decoder.build())
    plain = (np.ndarray, np.generic, str, int, float, list, tuple, type(None))
    return settings if all(isinstance(value, plain) for value in settings.values()) else None


def _decoder(path: str | PathLike[str], info: Config, named: Sequence[Part]) -> Part:
    name = str(info["decoder"])
    if info["own_decoder"]:
        for part in named:
            if part.target.rpartition(".")[2] == name:
                return part
        raise InputError(
            f"{path} was made with a decoder of your own, {name}, and holds no code. Name it: "
            f"Codec.load(path, decoder={name}(...)), or list it under decoders."
        )
    targets = (f"csbench.{room}.{name}" for room in ("decoders", "predictors"))
    if not (target := next(filter(adapter.is_public, targets), None)):
        raise InputError(f"{path} needs the decoder {name}. Upgrade csbench.")
    # Not from_config: no setting in a file may name a class.
    part = Part(target, {k: as_value(v) for k, v in under("setting.", info).items()})
    part.build()
    return part
