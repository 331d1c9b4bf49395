# @package _global_
# Measure and recover whole images or recordings, and score each as a whole.
defaults:
  - _designs
  - /data: photos
  - /designers: [hadamard]
  - /decoders: [least_squares, tv_fast]
  - /noise: common
  - /scores: []
  - _self_

kind: reconstruct
block: null  # a block's side or length, or [height, width]; null measures each signal at once
ratio: [0.1, 0.25]  # measurements for each value: a number or a list
rows: null  # measurements for each block, in place of ratio
zero_level: 0  # the value that stands for no signal, such as a converter's baseline
peak: auto  # the top of the scale, for PSNR and SSIM
pieces: 20000  # training blocks to cut, from random places
energy: rows
energy_rule: exact
snr_db: inf  # a number or a list; inf for no noise
bits: null  # of a converter after the noise: a number or a list; null for none
design_snr_db: null  # the SNR that designers assume, if not the real one
trials: 1
test_signals: all  # the most whole signals to recover
validation: 0.25  # the share of the training signals on which candidates are chosen
choose_by: mse  # the score that chooses among candidates
