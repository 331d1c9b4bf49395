bsbl:
  _target_: csbench.decoders.Bsbl
  block: 32  # neighbouring coefficients that share one variance
  rounds: 40  # at most
  subtract_mean: false  # recover the difference from the training mean
  basis: pixels  # pixels | dct | wavelet | haar, db4, ... | dictionary | a file
  image_shape: null  # [height, width] or [channels, height, width]; null: the data's
