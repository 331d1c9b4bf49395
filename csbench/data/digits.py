"""Real images that need no download: the handwritten digits that come with scikit-learn."""

from dataclasses import dataclass

from csbench.core.types import Dataset


@dataclass(frozen=True)
class Digits:
    """1,797 images of 8 × 8 pixels (Alpaydin and Kaynak, UCI), scaled to [0, 1]."""

    def load(self) -> Dataset:
        from sklearn.datasets import load_digits

        return Dataset(load_digits().data / 16.0, image_shape=(8, 8))
