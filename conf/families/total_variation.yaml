_target_: csbench.decoders.TotalVariation
radius: null  # largest residual norm; null: from the noise level and the quantile
quantile: 0.95  # chance that the true signal lies within the radius
isotropic: true  # in images, the length of the gradient; false: the sum of its two parts
nonnegative: ${oc.select:nonnegative,false}  # keep every value of the signal at or above 0
subtract_mean: false  # recover the difference from the training mean
image_shape: null  # [height, width] or [channels, height, width]; null: the data's
backend: cvxpy  # cvxpy | fast
