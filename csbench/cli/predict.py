"""`csbench predict`: a codec's answers for a file of measurements."""

from pathlib import Path

from csbench.core.errors import InputError
from csbench.exports.new_files import require_new, write_new
from csbench.files.csv_output import csv_text
from csbench.files.read import read_matrix
from csbench.pipeline.codec import Codec


def predict(arguments: list[str]) -> int:
    if len(arguments) != 3 or not arguments[2].lower().endswith(".csv"):
        raise InputError("Write: csbench predict CODEC.npz MEASUREMENTS NEW_FILE.csv.")
    require_new([target := Path(arguments[2])])
    codec, y = Codec.load(arguments[0]), read_matrix(arguments[1])
    answers = codec.predict(y.reshape(-1, 1) if codec.matrix.shape[0] == 1 == len(y) else y)
    lines = answers.reshape(len(answers), -1).tolist()
    names = [f"target_{k}" for k in range(len(lines[0]))] if answers.ndim > 1 else ["target"]
    write_new(target, csv_text(names, [dict(zip(names, line, strict=True)) for line in lines]))
    print(f"Wrote {len(lines):,} predictions to {target}")
    return 0
