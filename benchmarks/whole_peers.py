"""Total variation beside PyLops with PyProximal, and SigPy: a case of whole.py.

Both peers run Chambolle and Pock's method with their own differences and proximal maps. They get
csbench's fast operator and the exact projection onto the measurements, and the best of several
step sizes. Their clock stops at the objective of csbench's answer, and does not count the checks.
"""

import time

import numpy as np

from csbench.data import Photos
from csbench.decoders import TotalVariation
from csbench.designers import Dct, Hadamard, Pixels
from csbench.operators import scaled

SHAPE = (256, 256)
# The designer, the sampling ratio, and the noise's deviation, for an image from 0 to 1.
PROBLEMS = {
    "Hadamard, zigzag, 10%": (Hadamard(), 0.1, 0.0),
    "DCT, random, 25%, noisy": (Dct("random"), 0.25, 0.01),
    "pixels, 25%": (Pixels(), 0.25, 0.0),
}
PRIMAL_STEPS = (0.01, 0.03, 0.1, 0.003)
MAX_SECONDS = 20


def variation(image):
    down = np.diff(image, axis=0, append=image[-1:])
    return np.hypot(down, np.diff(image, axis=1, append=image[:, -1:])).sum()


def pyproximal_rounds(project, start, tau):
    import pylops
    import pyproximal
    from pyproximal.optimization.cls_primaldual import PrimalDual

    class Ball(pyproximal.ProxOperator):
        def __call__(self, x):
            return 0.0

        def prox(self, x, tau):
            return project(x)

    gradient, solver = pylops.Gradient(SHAPE, kind="forward"), PrimalDual()
    state = solver.setup(Ball(), pyproximal.L21(2), gradient, start, tau, 1 / (8 * tau))
    while True:
        state = solver.step(*state)
        yield state[0]


def sigpy_rounds(project, start, tau):
    import sigpy

    inside = np.ones((2, *SHAPE))
    inside[0, 0] = inside[1, :, 0] = 0  # SigPy's differences wrap around.
    gradient = sigpy.linop.Multiply(inside.shape, inside) * sigpy.linop.FiniteDifference(SHAPE)
    x = start[::-1].reshape(SHAPE).copy()  # They also look backward, so it gets the image reversed.
    solver = sigpy.alg.PrimalDualHybridGradient(
        sigpy.prox.L2Proj(inside.shape, 1, axes=[0]),
        lambda _, image: project(image.ravel()[::-1])[::-1].reshape(SHAPE),
        gradient,
        gradient.H,
        x,
        np.zeros(inside.shape),
        tau,
        1 / (8 * tau),
    )
    while True:
        solver.update()
        yield x.ravel()[::-1]


def seconds_to(objective, rounds, limit):
    seconds = 0.0
    while seconds < limit:
        started = time.process_time()
        for _ in range(10):
            x = next(rounds)
        seconds += time.process_time() - started
        if variation(x.reshape(SHAPE)) <= objective:
            return seconds
    return np.inf


def compared(designer, ratio, sigma):
    image = Photos().wholes().test["camera"].ravel() / 255
    operator = designer.operator(SHAPE, round(ratio * image.size))
    operator = scaled(operator, np.sqrt(operator.shape[0] / operator.energy()))
    y = operator @ image + sigma * np.random.default_rng(0).normal(size=operator.shape[0])
    radius = sigma * np.sqrt(len(y))

    def project(x):
        gap = y - operator.matvec(x)
        share = max(1 - radius / np.linalg.norm(gap), 0) if radius else 1
        return x + operator.rmatvec(share * gap)

    decoder = TotalVariation(radius, image_shape=SHAPE, backend="fast")
    for _ in range(2):  # The first call compiles.
        started = time.process_time()
        answer = decoder.decode(operator, y).signals[0]
        row = {"seconds": time.process_time() - started}
    np.testing.assert_allclose(project(answer), answer, atol=1e-9)
    objective, start = variation(answer.reshape(SHAPE)), project(np.full(image.size, image.mean()))
    for name, rounds in (("pyproximal", pyproximal_rounds), ("sigpy", sigpy_rounds)):
        next(rounds(project, start.copy(), 1.0))  # Imports are not timed.
        best = np.inf
        for tau in PRIMAL_STEPS:
            limit = min(best, MAX_SECONDS)
            best = min(best, seconds_to(objective, rounds(project, start.copy(), tau), limit))
        row[f"{name}_seconds"] = best
    return row | {"speedup": min(row["pyproximal_seconds"], row["sigpy_seconds"]) / row["seconds"]}


def speed_tv(data):
    return [{"problem": name} | compared(*problem) for name, problem in PROBLEMS.items()]
