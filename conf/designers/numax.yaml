numax:
  _target_: csbench.designers.NuMax
  iterations: 3000  # the most for one δ; a solve that needs more ends as iteration_limit
