orthonormal:
  _target_: csbench.designers.Orthonormal
