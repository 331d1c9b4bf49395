"""Photographs that scikit-image ships. Each is in the public domain or under CC0."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from csbench.core.settings import Settings, whole
from csbench.core.types import Dataset, Wholes
from csbench.data.given import signals_of
from csbench.data.pieces import random_pieces

TRAINING = ("coffee", "rocket", "coins", "brick", "grass", "gravel", "text", "clock")
TEST = ("camera", "astronaut", "chelsea")
PATCH, TRAINING_PATCHES, TEST_PATCHES = (1, 8, 8), 4000, 1000


@dataclass(frozen=True)
class Photos(Settings):
    """Grey values from 0 to 255, with each side divided by `shrink`."""

    shrink: Annotated[int, whole(maximum=16)] = 2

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
