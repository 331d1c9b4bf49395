amuse:
  _target_: csbench.designers.Amuse
  loss_bound: printed  # L_max: printed (the paper's) | sound (a true bound)
  eta: null  # the step; null takes the paper's
