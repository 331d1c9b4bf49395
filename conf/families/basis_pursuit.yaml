_target_: csbench.decoders.BasisPursuit
radius: null  # largest residual norm; null: from the noise level and the quantile
backend: cvxpy  # cvxpy | fast
quantile: 0.95  # chance that the true signal lies within the radius
nonnegative: ${oc.select:nonnegative,false}  # keep every value of the signal at or above 0
subtract_mean: false  # recover the difference from the training mean
basis: pixels  # pixels | dct | wavelet | haar, db4, ... | dictionary | fourier | a file
image_shape: null  # [height, width] or [channels, height, width]; null: the data's
