omp:
  _target_: csbench.decoders.Omp
  radius: null  # largest residual norm; null: from the noise level and the quantile
  quantile: 0.95  # chance that the true signal lies within the radius
  subtract_mean: false  # recover the difference from the training mean
  basis: pixels  # pixels | dct | wavelet | haar, db4, ... | dictionary
  image_shape: null  # [height, width]; null: the data's
  guard: true  # also pursue without normalising the atoms, and keep the answer of less ℓ1 norm
