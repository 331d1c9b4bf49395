duarte_sapiro:
  _target_: csbench.designers.DuarteSapiro
  basis: dictionary  # pixels | dct | a wavelet's name | dictionary
  image_shape: null  # null takes the data's
