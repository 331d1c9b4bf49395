"""Photographs that scikit-image ships. Each is in the public domain or under CC0."""

from dataclasses import dataclass, replace

import numpy as np

from csbench.core import validate
from csbench.core.types import Dataset, Wholes
from csbench.data.given import signals_of
from csbench.data.pieces import random_pieces

TRAINING = ("coffee", "rocket", "coins", "brick", "grass", "gravel", "text", "clock")
TEST = ("camera", "astronaut", "chelsea")
PATCH, TRAINING_PATCHES, TEST_PATCHES = (1, 8, 8), 4000, 1000


@dataclass(frozen=True)
class Photos:
    """Grey values from 0 to 255, with each side divided by `shrink`."""

    shrink: int = 2

    def __post_init__(self) -> None:
        validate.whole_number("shrink", self.shrink, maximum=16)

    def wholes(self) -> Wholes:
        return Wholes(self._grey(TRAINING), self._grey(TEST))

    def load(self) -> Dataset:
        """Patches, for the experiments that need signals of one size."""
        wholes = signals_of(self.wholes())
        train = random_pieces(wholes, PATCH, TRAINING_PATCHES, 0)
        test = random_pieces(wholes.test or wholes, PATCH, TEST_PATCHES, 0)
        return replace(train, test=test).as_dataset()

    def _grey(self, names: tuple[str, ...]) -> dict[str, np.ndarray]:
        from PIL import Image
        from skimage import data

        images = {name: Image.fromarray(getattr(data, name)()).convert("L") for name in names}
        return {name: np.array(image.reduce(self.shrink), float) for name, image in images.items()}
