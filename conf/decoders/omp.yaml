omp:
  _target_: csbench.decoders.Omp
  radius: null  # largest residual norm; null: from the noise level and the quantile
  quantile: 0.95  # chance that the true signal lies within the radius
  subtract_mean: false  # recover the difference from the training mean
  basis: pixels  # pixels | dct | wavelet | haar, db4, ... | dictionary | fourier | a file
  image_shape: null  # [height, width] or [channels, height, width]; null: the data's
  guard: true  # also pursue without normalising the atoms, and keep the more modest answer
