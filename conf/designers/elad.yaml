elad:
  _target_: csbench.designers.Elad
  basis: dct  # pixels | dct | a wavelet's name | dictionary
  image_shape: null  # null takes the data's
  iterations: 50  # rounds of shrinking
  share: 0.2  # of the Gram entries that are shrunk
  shrink: 0.6  # the factor that shrinks them
