amuse_sound:
  _target_: csbench.designers.Amuse
  loss_bound: sound  # the L_max that the regret guarantee needs
  eta: null  # the step; null takes the paper's
