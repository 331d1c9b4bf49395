fourier:
  _target_: csbench.designers.Fourier
  density: variable  # variable: mostly low frequencies | uniform
  image_shape: null  # null takes the data's
