pixels:
  _target_: csbench.designers.Pixels
