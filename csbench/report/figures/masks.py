"""Which frequencies each Fourier design reads."""

from collections.abc import Iterator

import numpy as np

from csbench.report.figures.canvas import Canvas, Picture
from csbench.report.figures.facets import columns_for
from csbench.report.figures.signals import first_trial_pages
from csbench.report.study import Record, Study

_CAPTION = (
    "Each mask of k-space in one trial, with the zero frequency in the middle and white where it "
    "reads. The acceleration is the pixels over the frequencies that are read."
)


def masks(study: Study) -> Iterator[Picture]:
    for page in first_trial_pages(study, "operators", pick=False):
        rows = page.rows.to_dict("records")
        found = {}
        for row in page.rows.drop_duplicates("operators").to_dict("records"):
            if (mask := _mask(study, row)) is not None:
                is_shared = sum(each["operators"] == row["operators"] for each in rows) > 1
                own = not is_shared and "decoder" in study.varying()
                label = row["designer"] + f" for {row['decoder']}" * own
                found[f"{label}, acceleration {1 / mask.mean():.3g}×"] = mask
        if found:
            canvas = Canvas(page.about(_CAPTION), list(found), columns_for(len(found)))
            for axes, mask in zip(canvas.axes, found.values(), strict=True):
                axes.imshow(np.fft.fftshift(mask), "gray", vmin=0, vmax=1, interpolation="none")
                axes.set(xticks=[], yticks=[])
                canvas.aspect = mask.shape[0] / mask.shape[1]
            yield canvas.finished("masks")


def _mask(study: Study, row: Record) -> np.ndarray | None:
    """Of the first shape, channel and coil."""
    arrays = study.arrays(row, "operators")
    for name, transform in arrays.items():
        if name.endswith("transform") and str(transform) in ("fourier", "hartley"):
            shape, kept = (arrays[name.removesuffix("transform") + n] for n in ("shape", "kept"))
            if len(shape) == 2 and min(shape) > 1:
                return np.isin(np.arange(shape.prod()), kept).reshape(shape)
    return None
