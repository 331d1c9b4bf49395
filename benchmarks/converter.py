"""What a converter costs on new patients, and whether the C encoder gives the codec's integers.

    python benchmarks/converter.py DATA

DATA is a folder with mitdb/train and mitdb/test. Each case records to converter_CASE.csv. The case
`encoder` needs gcc.
"""

import functools
import itertools
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import record_cases

import csbench
from csbench.cli.main import main
from csbench.data import File

BITS, ZERO_LEVELS = [4, 8, 12, 16], [1024, "auto"]
DEVICE = """
#include <stdio.h>
#include "encoder.h"

int main(void)
{
    encoder_sample_t block[ENCODER_LENGTH];
    encoder_sum_t sums[ENCODER_ROWS];
    encoder_code_t codes[ENCODER_ROWS];
    while (encoder_pad(block), fread(block, sizeof *block, ENCODER_LENGTH, stdin)) {
        encoder_sums(block, sums);
        encoder_codes(sums, codes);
        fwrite(codes, sizeof *codes, ENCODER_ROWS, stdout);
    }
    return 0;
}
"""


def records(data):
    return File(data / "mitdb/train", test_path=data / "mitdb/test").wholes()


def sweep(designer, decoder, level, data):
    """Each record's PRD with no converter, and that at each depth as a multiple of it."""
    wholes, settings = records(data), {"designers": [designer], "decoders": [decoder]}
    settings |= {"block": 512, "rows": [102, 256], "bits": [*BITS, None], "zero_level": level}
    with tempfile.TemporaryDirectory() as out:
        csbench.run("reconstruct", data=wholes, **settings, out=out, report=False)
        each = csbench.load_results(out, per_signal=True)
    for (rows, number), prd in each.pivot_table("prd", ["rows", "signal"], "bits").iterrows():
        place = {"designer": designer, "decoder": decoder, "rows": rows}
        ratios = {f"bits_{depth}": prd[depth] / prd[np.inf] for depth in BITS}
        yield place | {"record": list(wholes.test)[number], "exact": prd[np.inf]} | ratios


def encoder(data):
    wholes = records(data)
    designers = [{"sparse_binary": {}}, {"water_filling": {"constraint": "bits:8"}}]
    for designer, level in itertools.product(designers, ZERO_LEVELS):
        with tempfile.TemporaryDirectory() as out:
            settings = {"designers": designer, "decoders": ["lmmse"], "zero_level": level}
            settings |= {"block": 512, "rows": 102, "bits": 16, "report": False}
            results = csbench.run("reconstruct", data=wholes, **settings, out=f"{out}/run")
            main(["export", f"{out}/run", f"{out}/encoder.h", "samples=int16"])
            Path(out, "device.c").write_text(DEVICE)
            subprocess.run(["gcc", "-std=c99", "-O2", "device.c"], cwd=out, check=True)
            codec, count, unequal, prds = results.codec(0), 0, 0, []
            for signal in wholes.test.values():
                sent = subprocess.check_output(
                    f"{out}/a.out", input=signal.astype(np.int16).tobytes()
                )
                codes = np.frombuffer(sent, np.uint16)
                count += codes.size
                unequal += np.count_nonzero(codes != codec.encode(signal).ravel())
                found = codec.recover_whole(codec.from_codes(codes, signal.shape), signal.shape)
                size = np.linalg.norm(signal - results.trials["zero_level"][0])
                prds.append(100 * np.linalg.norm(found - signal) / size)
        yield {
            "designer": next(iter(designer)),
            "zero_level": level,
            "codes": count,
            "unequal": unequal,
            "prd_run": results.trials["prd"][0],
            "prd_device": np.mean(prds),
        }


if __name__ == "__main__":
    grid = itertools.product(("sparse_binary", "pca"), ("lmmse", "mixture"), ZERO_LEVELS)
    cases = {"_".join(map(str, each)): functools.partial(sweep, *each) for each in grid}
    record_cases("converter", cases | {"encoder": encoder}, __doc__)
