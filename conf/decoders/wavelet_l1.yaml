wavelet_l1:
  _target_: csbench.decoders.WaveletL1
  radius: null  # largest residual norm; null: from the noise level and the quantile
  quantile: 0.95  # chance that the true signal lies within the radius
  basis: wavelet  # wavelet | haar, db4, ... | dct | pixels
  image_shape: null  # [height, width] or [channels, height, width]; null: the data's
