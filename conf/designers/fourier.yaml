fourier:
  _target_: csbench.designers.Fourier
  sampling: points  # points | lines | radial | poisson
  density: variable  # of points and lines: variable (mostly low) | uniform | equispaced | low (first)
  centre: null  # the share of the samples that fill the centre; null: 0.32 of lines, else none
  axis: 0  # lines are rows of k-space; 1: columns
  image_shape: null  # null takes the data's
