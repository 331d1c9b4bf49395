supervised:
  _target_: csbench.designers.Supervised
  constraint: null  # what the hardware allows: sign, binary, bits:4, sensors…; see docs/hardware.md
  prefixes: null  # a list of row counts: one matrix whose first rows are good for each
  effort: 1  # multiplies the steps
