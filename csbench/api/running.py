"""`csbench.run`: an experiment from Python."""

import warnings
from os import PathLike
from pathlib import Path

from csbench.api import engine
from csbench.api.arguments import call_text, request_from
from csbench.api.config import Composer
from csbench.api.results import Results
from csbench.core import validate
from csbench.runner.display import failure_lines


def run(
    experiment: str = "ric",
    *,
    config_dir: str | PathLike[str] | None = None,
    progress: bool | None = None,
    **settings: object,
) -> Results:
    """Run an experiment, as `csbench experiment=... KEY=VALUE` does.

    Every config key is a keyword; write one with dots as `**{"designers.pca.of": "signals"}`.

    - `data`: an array with one signal a row, a `Dataset`, a file's path, a built-in set's name, or
      an object with `load()`.
    - `designers`, `decoders`: a list of names and objects, or a dict of them by label.
    - `out`: a folder that stores the run, and from which the same call resumes. Without it nothing
      is written.
    - `config_dir`: where your own configs are, in place of ./conf.
    - `progress`: whether to show a bar; by default in a terminal and in a notebook.

    A cell that fails leaves a row with its `status` and `cause`, and a warning.
    """
    if progress is not None:
        validate.flag("progress", progress)
    composer = Composer(None if config_dir is None else Path(config_dir))
    request = request_from(composer, experiment, settings)
    results = engine.execute(
        [request],
        call_text(experiment, settings),
        composer.user_folder,
        in_memory=request.config["out"] is None,
        progress=progress,
    )
    if lines := failure_lines(results.trials):
        warnings.warn("\n".join(lines), stacklevel=2)
    return results
