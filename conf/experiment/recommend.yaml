# @package _global_
# Tries a shortlist of designers and decoders, chooses a pair on validation signals, and saves it.
defaults:
  - recovery
  - override /data: digits
  - override /designers: [least_error, water_filling, pca, gaussian]
  - override /decoders: [mixture, lmmse, bpdn_fast, bpdn_dct]
  - _self_

kind: recommend
rows: 20
snr_db: 20
trials: 1  # with more, each makes its own choice, and the codec is the first one's
test_signals: 1000
test_secants: 20000
