minimax:
  _target_: csbench.designers.Minimax
  effort: 1.0  # iterations, relative to the default: more is slower and a little better
  regularise: false  # true gives up some training RIC for less distortion on unseen signals
