muse:
  _target_: csbench.decoders.Muse
  l1_radius: null  # largest l1 norm of the coefficients; null: from training signals or measurements
  rounds: 2000  # one atom a round; the misfit falls as 1/sqrt(rounds)
  subtract_mean: false  # recover the difference from the training mean
  basis: pixels  # pixels | dct | wavelet | haar, db4, ... | dictionary | a file
  image_shape: null  # [height, width] or [channels, height, width]; null: the data's
