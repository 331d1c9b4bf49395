circulant:
  _target_: csbench.designers.Circulant
