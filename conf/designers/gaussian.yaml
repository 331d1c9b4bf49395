gaussian:
  _target_: csbench.designers.Gaussian
