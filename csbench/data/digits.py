"""Real images that need no download: the handwritten digits that come with scikit-learn."""

from dataclasses import dataclass

from csbench.core.types import Dataset


@dataclass(frozen=True)
class Digits:
    """1,797 images of 8 × 8 pixels (Alpaydin and Kaynak, UCI), scaled to [0, 1].

    If `labelled`, each has its digit as its target.
    """

    labelled: bool = False

    def load(self) -> Dataset:
        from sklearn.datasets import load_digits

        pixels, digits = load_digits(return_X_y=True)
        return Dataset(pixels / 16.0, (8, 8), targets=digits if self.labelled else None)
