"""`csbench export`: what is asked for, from which run or file, and who writes it."""

import functools
import os
from dataclasses import replace
from pathlib import Path
from typing import cast

from csbench.api.config import Composer
from csbench.cli import overrides
from csbench.cli.rows import listing, selected
from csbench.core import validate
from csbench.core.errors import InputError
from csbench.core.signals import Signals
from csbench.core.types import TARGET, Config
from csbench.data.loading import load_from
from csbench.experiments import of_kind
from csbench.experiments.common import keys
from csbench.experiments.common.codecs import codec_of
from csbench.experiments.recovery import Recovery
from csbench.exports.header import write_header
from csbench.exports.linear import write_linear
from csbench.exports.masks import write_lines, write_mask, write_positions
from csbench.exports.new_files import require_new, write_new
from csbench.exports.patterns import write_patterns
from csbench.exports.sources import Source
from csbench.pipeline.codec_file import plain_settings
from csbench.pipeline.fitted import Fitted
from csbench.plugins import adapter
from csbench.plugins.parts import OBJECT, Part
from csbench.results.folders import Folder
from csbench.results.format import data_hash, read_manifest
from csbench.results.loading import read_trials
from csbench.results.store import load_pattern, require_intact

# For each `what`: the endings of its files, and the keys that it takes.
KINDS = {
    "patterns": (".npy .mat .csv .png .npz", "shape patterns"),
    "mask": (".npy .mat .csv .png", "shape centred"),
    "lines": (".csv", "shape"),
    "positions": (".csv", "shape"),
    "encoder": (".h", "shape samples"),
    "decoder": (".mat .npz", "shape"),
    "codec": (".npz", ""),
}
_OPTIONS = ("what=", "shape=", "patterns=", "samples=", "centred=")
_DATA, _DECODERS = ("data=", "data."), ("decoders=", "+decoders.")
_USAGE = (
    "Write: csbench export RUN_FOLDER [NEW_FILE row=N], or csbench export CODEC.npz NEW_FILE, or "
    "csbench export MATRIX.npy NEW_FILE."
)


def export(arguments: list[str]) -> int:
    if not arguments:
        raise InputError(_USAGE)
    origin, target, settings = Path(arguments[0]), None, arguments[1:]
    if settings and ("=" not in settings[0] or not os.path.isdir(origin)):
        target, settings = Path(settings[0]), settings[1:]
        require_new([target])
    settings = ["what=positions" if each == "positions=true" else each for each in settings]
    options = dict(each.split("=", 1) for each in settings if each.startswith(_OPTIONS))
    choices = [each for each in settings if not each.startswith(_OPTIONS + _DATA + _DECODERS)]
    if not os.path.isdir(origin):
        if target is None or choices:
            raise InputError(_USAGE)
        source = Source.of_file(origin)
        what = _what(target, options, source.codec is not None)
        print(_written(what, source, target, options, settings))
        run = Folder(origin.resolve().parent.parent)
        if what == "patterns" and load_pattern(run, f"matrices/{origin.name}") is not None:
            print(f"It is a multiple of a pattern of integers. For those: csbench export {run}")
        return 0
    rows = selected(folder := Folder(origin), choices)
    if target is None:
        print(listing(folder, rows))
        return 0
    what = _what(target, options, "sigma" in rows)
    needs_codec = "sigma" in rows and what in ("encoder", "decoder", "codec")
    if (count := len(rows) if needs_codec else rows["design"].nunique()) > 1:
        raise InputError(f"There are {count} to choose from. Add row=N.\n{listing(folder, rows)}")
    row = rows.iloc[0].to_dict()
    require_intact(folder, row["design"])
    source = _codec(folder, row, what, settings) if needs_codec else Source.of_design(folder, row)
    print(_written(what, source, target, options, settings))
    return 0


def _what(target: Path, options: dict[str, str], has_codec: bool) -> str:
    """Unless `what` is set, the file's ending says."""
    suffix = target.suffix.lower()
    usual = "encoder" if suffix == ".h" else "codec" if suffix == ".npz" and has_codec else None
    what = validate.choice("what", options.get("what", usual or "patterns"), list(KINDS))
    suffixes, known = KINDS[what]
    if suffix not in suffixes.split():
        endings = " or ".join(suffixes.split() if "what" in options else [*suffixes.split(), ".h"])
        raise InputError(f"Cannot write {target}: end its name in {endings}.")
    for key in options.keys() - {"what", *known.split()}:
        raise InputError(f"{key} has no effect on an export of the {what}. Leave it out.")
    if what in ("decoder", "codec") and not has_codec:
        raise InputError("Only a codec, or a run that recovers signals, has a decoder.")
    return what


def _written(
    what: str, source: Source, target: Path, options: dict[str, str], settings: list[str]
) -> str:
    if what == "codec" and source.codec:
        write_new(target, bytes(source.codec))
        return f"Wrote {source.codec} to {target}"
    instrument = source.instrument(options.get("shape"))
    if what == "decoder" and source.codec:
        fitted = source.codec.fitted[source.instruments.index(instrument)]
        return write_linear(_runnable(fitted, settings), target)
    if what == "encoder":
        return write_header(instrument, target, options.get("samples", "int32"))
    if what == "patterns":
        return write_patterns(instrument, source.parted, target, options.get("patterns", ":"))
    if what == "mask":
        return write_mask(instrument, target, options.get("centred", "false"))
    return (write_lines if what == "lines" else write_positions)(instrument, target)


def _codec(folder: Folder, row: Config, what: str, settings: list[str]) -> Source:
    if what == "encoder":  # It needs no decoder, so one that cannot be stored is no obstacle.
        stand_in = {
            row.get("decoder") or row["predictor"]: Part("csbench.decoders.LeastSquares", {})
        }
        return Source.of_codec(codec_of(row, folder, stand_in))
    if isinstance(row.get("prior"), str):
        require_intact(folder, row["prior"])
    manifest = read_manifest(folder / row.get("job", ""))
    given = [each for each in settings if each.startswith(_DATA)]
    data = functools.cache(lambda: _data(manifest, given))  # Many codecs need none.
    codec = codec_of(row, folder, data=lambda: data()[1])
    if what == "codec" and not codec.fitted[0].forecast and "predictor" not in row:
        table = read_trials(folder)
        start = table["job"].eq(row["job"]).idxmax() if "job" in row else 0
        try:
            node, signals = data()
            experiment = _experiment(manifest, node)
            codec = experiment.with_error_bars(codec, signals, row["row"] - start, row)
        except InputError as error:
            print(f"The codec has no error bars. {error}")
    return Source.of_codec(codec)


def _experiment(manifest: Config, data: Config) -> Recovery:
    """The run again without its scores, if that runs no code that its folder names."""
    config = manifest["config"] | {"data": data, "scores": {}}
    if not _is_built_in(config):
        raise InputError("A method of the run is your own. In Python, use results.codec(row).")
    return cast(Recovery, of_kind(manifest["kind"]).from_config(config, manifest["kind"]))


def _is_built_in(node: object) -> bool:
    if not isinstance(node, dict):
        return not isinstance(node, list) or all(map(_is_built_in, node))
    is_ours = TARGET not in node or adapter.is_public(node[TARGET])
    return is_ours and OBJECT not in node and all(map(_is_built_in, node.values()))


def _runnable(fitted: Fitted, settings: list[str]) -> Fitted:
    """A decoder that is not built in runs only if the command names it."""
    if plain_settings(fitted.decoder) is not None:
        return fitted
    name = fitted.decoder.target.rpartition(".")[2]
    if given := [each for each in settings if each.startswith(_DECODERS)]:
        nodes = _composed(["experiment=recovery", *given])["decoders"]
        for part in keys.labelled(Part.from_config)("decoders", nodes).values():
            if part.target.rpartition(".")[2] == name:
                return replace(fitted, decoder=part)
    raise InputError(
        f"{name} is a decoder of your own, and no file may run code. Name it, with its settings, "
        f"as in a run: +decoders.mine._target_=MODULE.{name}."
    )


def _composed(arguments: list[str]) -> Config:
    ((protected, _),) = overrides.expand(arguments, False, [])
    return Composer(None).compose(protected).config


def _data(manifest: Config, given: list[str]) -> tuple[Config, Signals]:
    """The run's data set and its signals again."""
    node = manifest["config"]["data"]
    if given:
        named = _composed(["data=file", *given])["data"]
        names = [each.partition("=")[0].removeprefix("data.") for each in given]
        is_same = named[TARGET] == node[TARGET]
        node = node | {key: named[key] for key in names if key in named} if is_same else named
    advice = "Add data.path=FILE, with the signals that the run had."
    part = Part.from_config("data", node)
    if not adapter.is_public(part.target, "data") or len([*part.family()]) > 1:
        raise InputError(f"It needs the run's data, which was no file. {advice}")
    try:
        data = load_from(part.build(), whole=bool(manifest["config"].get("block")))
    except InputError as error:
        raise InputError(f"It needs the run's data. {error} {advice}") from None
    if data_hash(data) != manifest["data"]["hash"]:
        raise InputError(f"These are not the signals that the run had. {advice}")
    return node, data
