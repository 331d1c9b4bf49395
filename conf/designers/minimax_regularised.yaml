minimax_regularised:
  _target_: csbench.designers.Minimax
  effort: 1.0  # iterations, relative to the default: more is slower and a little better
  regularise: true  # the strength is tuned on a validation part of the training signals
  constraint: null  # what the hardware allows: sign, binary, bits:4, sensors…; see docs/hardware.md
  prefixes: null  # a list of row counts: one matrix whose first rows are good for each
  threads: null  # cores for one design; null is one in a run
