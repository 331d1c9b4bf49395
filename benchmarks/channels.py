"""What decoding a signal's channels together gains over decoding them apart.

    python benchmarks/channels.py DATA

DATA is a folder with CBSD68/, Set5/ and ecg12/. Each case records to channels_CASE.csv.
"""

import numpy as np
from common import record_cases

import csbench
from csbench import Wholes
from csbench.data import File

# Leads I, II and V1 to V6. The other four are sums of the first two, and would flatter `together`.
LEADS = [0, 1, *range(6, 12)]


def recoveries(train, test, axis, designer, **settings):
    """By the way of measuring and decoding: each test signal's recovery, and the true ratio."""

    def run(data, **more):
        more |= {"designers": [designer], "decoders": ["lmmse"], **settings}
        results = csbench.run("reconstruct", data=data, **more)
        return list(results.recovered(0).values()), results.trials["true_ratio"][0]

    # A run for each channel: its own matrix, and a decoder that has learned that channel alone.
    alone = [
        run(Wholes(*([x.take(k, axis) for x in side] for side in (train, test))), seed=k)
        for k in range(test[0].shape[axis])
    ]
    joined = [np.stack(each, axis) for each in zip(*(found for found, _ in alone), strict=True)]
    data = Wholes(train, test, channel_axis=axis)
    return {
        "measured and decoded apart": (joined, alone[0][1]),
        "measured apart, decoded together": run(data, measure_channels="apart"),
        "measured and decoded together": run(data, measure_channels="together"),
    }


def colour(data):
    wholes = File(data / "CBSD68", test_path=data / "Set5", channels=True).wholes()
    train, test = list(wholes.train.values()), list(wholes.test.values())
    test = [x[: len(x) // 16 * 16, : x.shape[1] // 16 * 16] for x in test]
    for way, (found, ratio) in recoveries(train, test, -1, "pca", block=16, ratio=78 / 768).items():
        errors = [np.mean((a - b) ** 2) for a, b in zip(found, test, strict=True)]
        yield {
            "way": way,
            "true_ratio": ratio,
            "psnr_db": np.mean(-10 * np.log10(errors)) + 20 * np.log10(255),
        }


def leads(data):
    records = [x[LEADS] for x in File(data / "ecg12", channels=True).wholes().train.values()]
    order = np.random.default_rng(0).permutation(len(records))
    test, train = ([records[at] for at in part] for part in np.split(order, [10]))
    for designer in ("pca", "sparse_binary"):
        for way, (found, ratio) in recoveries(
            train, test, 0, designer, block=128, ratio=0.125
        ).items():
            prds = [
                np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in zip(found, test, strict=True)
            ]
            yield {
                "designer": designer,
                "way": way,
                "true_ratio": ratio,
                "prd": 100 * np.mean(prds),
            }


if __name__ == "__main__":
    record_cases("channels", {f.__name__: f for f in (colour, leads)}, __doc__)
