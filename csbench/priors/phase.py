"""A complex image as a smooth phase times an image that is nearly real."""

import numpy as np
import scipy

# The phase is taken to vary over about so many pixels or samples.
SMOOTHNESS = 4.0


def smooth_phase(images: np.ndarray) -> np.ndarray:
    """Values of size 1, for images along the last two axes."""
    return np.exp(1j * np.angle(scipy.ndimage.gaussian_filter(images, SMOOTHNESS, axes=(-2, -1))))
