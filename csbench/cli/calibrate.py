"""`csbench calibrate`: a codec, known signals and their measurements in; a new codec out."""

from pathlib import Path

from csbench.core.errors import InputError
from csbench.data.file import File
from csbench.exports.new_files import require_new, write_new
from csbench.exports.sources import Source
from csbench.files.read import read_matrix

_USAGE = "Write: csbench calibrate CODEC.npz KNOWN_SIGNALS THEIR_MEASUREMENTS NEW_CODEC.npz"


def calibrate(arguments: list[str]) -> int:
    if len(arguments) != 4 or Path(arguments[3]).suffix.lower() != ".npz":
        raise InputError(_USAGE)
    origin, known, measurements, target = map(Path, arguments)
    require_new([target])
    if (codec := Source.of_file(origin).codec) is None:
        raise InputError(f"{origin} is no codec. {_USAGE}")
    layout = codec.fitted[0].instrument.layout
    if "." not in codec.fitted[0].decoder.target:
        raise InputError(
            "This codec's decoder is your own, and no file may run code. Calibrate it from Python."
        )
    signals = File(known, channels=layout.channel_axis is not None).signals(False)
    are_blocks = not signals.is_whole and signals.layout.length == layout.length
    own = signals.vectors if are_blocks else [layout.outward(item) for item in signals.items]
    new = codec.calibrate(own, read_matrix(measurements))
    write_new(target, bytes(new))
    print(f"Wrote {new} to {target}")
    return 0
