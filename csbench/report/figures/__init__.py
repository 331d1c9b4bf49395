"""The figures of a study, as PDF and PNG."""

from csbench.report.figures import gains, maps, phase, pictures, scores
from csbench.report.figures.sheet import Picture, house_style
from csbench.report.study import Study

_MAKERS = {
    "ric": (scores.ric, maps.ric_maps, gains.distributions, pictures.learned_rows),
    "recovery": (scores.mse, pictures.recoveries, pictures.learned_rows),
    "theory": (scores.ric_bounds, scores.perturbations),
    "phase_transition": (phase.transition,),
    "decode": (pictures.decoded,),
}


def render(study: Study) -> list[Picture]:
    labels = [level for levels in study.levels.values() for level in levels]
    with house_style("".join(map(str, labels))):
        return [picture for make in _MAKERS[study.kind] for picture in make(study)]
