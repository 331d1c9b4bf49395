least_error:
  _target_: csbench.designers.LeastError
  components: null  # as in the mixture decoder
  mixtures: 5  # the same
  steps: null  # of gradient descent; null: as many as the problem's size allows
  constraint: null  # what the hardware allows: sign, binary, bits:4, sensors…; see docs/hardware.md
  prefixes: null  # a list of row counts: one matrix whose first rows are good for each
