# @package _global_
# How well a class or quantities are predicted from noisy measurements.
defaults:
  - _designs
  - _sensing
  - /data: digits
  - /designers: [supervised, lda, pls, pca, gaussian]
  - /predictors: [perceptron]
  - /noise: common
  - _self_

kind: predict
rows: [2, 4, 8]
energy: rows
snr_db: 20
trials: 3
test_signals: all
test_secants: 2000
target_type: auto  # classes | quantities; auto takes text and a few whole numbers for classes
full_signal: true  # also score the predictor on all of a signal's values, as a reference
choose_by: auto  # the score that chooses among candidates; auto: the one that ranks
