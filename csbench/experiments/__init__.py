"""The kinds of experiment. Each is a module here, with a class of the same name, and a config."""

import pkgutil
from collections.abc import Sequence
from typing import TYPE_CHECKING

from csbench import report
from csbench.core import validate
from csbench.experiments.common.experiment import Experiment
from csbench.results.folders import Folder

if TYPE_CHECKING:
    from csbench.report.loading import Collection


def of_kind(kind: str) -> type[Experiment]:
    """A stored folder may name the kind, so nothing but a module of this package is imported."""
    kinds = [module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg]
    validate.choice("kind", kind, kinds)
    return pkgutil.resolve_name(f"{__name__}.{kind}:{kind.title().replace('_', '')}")


def collect(folders: Sequence[Folder], view: "report.View | None" = None) -> "Collection":
    """The folders' rows, ready to be shown as their experiments ask."""
    return report.load(folders, view or report.View(), lambda kind: of_kind(kind).presentation)
