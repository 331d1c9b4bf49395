"""The text of `csbench --help`. It imports nothing slow."""

from pathlib import Path

from csbench.api.catalogue import BUILT_IN, GROUPS, choices

_TEXT = """\
csbench designs, compares and decodes compressive-sensing matrices.

usage: csbench [-m] [--cfg] [--config-dir DIR] KEY=VALUE ...
       csbench report FOLDER ... [out=DIR] [x=KEY] [panels=KEY] [baseline=LABEL] [score=NAME]
       csbench export RUN_FOLDER [NEW_FILE row=N] [what=KIND]
       csbench export CODEC.npz NEW_FILE [what=KIND]
       csbench predict CODEC.npz MEASUREMENTS NEW_FILE.csv
       csbench calibrate CODEC.npz KNOWN_SIGNALS THEIR_MEASUREMENTS NEW_CODEC.npz

The paper's figures:
  csbench experiment=figure1
  csbench experiment=figure2
Find the matrix and the decoder for your own signals, and save them as codec.npz:
  csbench experiment=recommend data=file data.path=train.npy rows=20 snr_db=20 out=outputs/best
Or find the fewest rows for an error:
  csbench experiment=recommend data=digits target_mse=0.02
Compare designs on your own signals (quote lists, for the shell):
  csbench experiment=ric data=file data.path=faces.npy 'designers=[amuse,pca,minimax]' \\
      'rows=[10,20,40]' energy=25 trials=5 jobs=2 out=outputs/faces
  csbench experiment=recovery data=digits rows=20 'decoders=[bpdn_fast,lmmse]' 'snr_db=[0,20,40]'
Measure whole images in blocks, and score them as papers do:
  csbench experiment=reconstruct block=16 ratio=0.1 'designers=[water_filling]' 'decoders=[lmmse]'
Find rows for a class or a quantity:
  csbench experiment=predict data=file data.path=fruit.csv data.target_column=sugar rows=2
Sweep any key, one job for each value:
  csbench -m experiment=ric data=squares,digits
Recover signals from your own measurements:
  csbench experiment=decode matrix.path=phi.mat measurements.path=y.csv sigma=0.01
  csbench experiment=decode codec=outputs/best/codec.npz measurements.path=y.csv
Export for a device. The name says what: .h a C encoder, .npz a codec, and .npy, .mat, .csv or
.png the patterns. Or set what=decoder (x = W y + b), what=mask, what=lines or what=positions:
  csbench export outputs/best/codec.npz patterns.mat
  csbench export outputs/best linear.mat designer=pca decoder=lmmse what=decoder

Choices (add your own under ./conf):
{choices}

Common keys:
  rows, energy, snr_db   a number or a list; energy=null is no limit
  trials, seed           independent repeats, and the seed that they all come from
  holdout, secants       the share of signals held out; training pairs to draw, or all
  out                    the run's folder; the same command on the same folder resumes
  jobs, scheduler        cells at once on this machine; a Dask scheduler's address
  time_limit, dry_run    seconds for one cell; count the cells and stop
  designers.NAME.KEY     a method's own setting, as in designers.pca.of=signals;
                         'designers.pca.of={{candidates:[secants,signals]}}' tunes it

Options:
  -m, --multirun         read a,b,c as a sweep
  --cfg                  print every key with its value, and stop
  --config-dir DIR       look for your configs in DIR, in place of ./conf
  -h, --help, --version

Exit status: 0 done, 1 some cells or a write failed, 2 bad input, 130 interrupted."""


def text() -> str:
    import textwrap

    lines = [
        textwrap.fill(
            ", ".join(names),
            width=96,
            initial_indent=f"  {group:<12}",
            subsequent_indent=" " * 14,
        )
        for group in GROUPS
        if (names := choices(group, [BUILT_IN, Path("conf")]))
    ]
    return _TEXT.format(choices="\n".join(lines))
