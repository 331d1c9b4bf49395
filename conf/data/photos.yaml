# Eleven free photographs that scikit-image ships: eight to train on, and three to test.
_target_: csbench.data.Photos
shrink: 2  # each side is divided by this
