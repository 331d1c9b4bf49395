# Shot noise at equal light, in place of snr_db.
_target_: csbench.noise.Poisson
photons: 1e6  # that the mean signal sends to the patterns, over all rows; a number or a list
