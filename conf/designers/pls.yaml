pls:
  _target_: csbench.designers.Pls
