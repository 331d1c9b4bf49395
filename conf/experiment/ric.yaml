# @package _global_
# Training and held-out RIC of each design.
defaults:
  - _designs
  - /data: squares
  - /designers: [amuse, pca, gaussian]
  - _self_

kind: ric
energy_rule: at_most  # at_most (the best scale within the budget) | exact
floor_trials: 10  # the lower bound is computed for this many trials; 0 for none
validation: 0.25  # the share of the training signals on which candidates are chosen
choose_by: ric_test  # the score that chooses among candidates, unless score is set
