# @package _global_
# Measure and recover whole images or recordings, and score each as a whole.
defaults:
  - recovery
  - override /data: photos
  - override /designers: [hadamard]
  - override /decoders: [least_squares, tv_fast]
  - _self_

kind: reconstruct
ratio: [0.1, 0.25]
rows: null  # measurements for each block, in place of ratio
snr_db: inf
trials: 1
test_signals: all
