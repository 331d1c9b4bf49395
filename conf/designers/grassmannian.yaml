grassmannian:
  _target_: csbench.designers.Grassmannian
  effort: 1.0  # multiplies the work of the search
