adaptive:
  _target_: csbench.designers.Adaptive
  bank: auto  # the rows to choose from: auto | learned | dct | hadamard | amuse | a nested designer
  rounds: 12  # how often the instrument may wait for its answers
  causal: false  # true: a recording's blocks are measured in turn, and none is looked at early
  policy: null  # your own, in place of the learned mixture
  image_shape: null  # null takes the data's
