"""The table reader: a wide table against a tall one with as many values, and against pandas."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import record

import csbench


def least_seconds(read, *arguments, **options):
    times = []
    for _ in range(3):
        started = time.process_time()
        read(*arguments, **options)
        times.append(time.process_time() - started)
    return min(times)


def main():
    rows = []
    for layout in ("numbers alone", "names and labels"):
        for shape in ((20_000, 100), (10, 200_000)):
            signals = np.random.default_rng(0).standard_normal(shape).round(6)
            is_named = layout != "numbers alone"
            frame = pd.DataFrame(signals).add_prefix("x").add_prefix("s", axis=0)
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "table.csv")
                frame.to_csv(path, header=is_named, index=is_named)
                assert np.array_equal(csbench.load_signals(path), signals)
                ours = least_seconds(csbench.load_signals, path)
                first = 0 if is_named else None
                peer = least_seconds(pd.read_csv, path, header=first, index_col=first)
            times = {"seconds": ours, "pandas_seconds": peer, "times_pandas": ours / peer}
            rows.append({"shape": "{:,} × {:,}".format(*shape), "layout": layout, **times})
    record("readers", rows)


if __name__ == "__main__":
    main()
