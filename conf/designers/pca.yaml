pca:
  _target_: csbench.designers.Pca
  of: secants  # secants | signals
