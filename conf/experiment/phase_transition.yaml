# @package _global_
# The rate of exact recovery of sparse signals, over m/n and k/m.
defaults:
  - /designers: [gaussian]
  - /decoders: [bpdn_fast]
  - _self_

kind: phase_transition
length: 256  # n
undersampling: [0.1, 0.175, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875]  # m/n
sparsity_ratio: [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5,
                 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95]  # k/m
nonnegative: false  # non-negative signals; bpdn and bpdn_fast are then told so
energy: ${length}  # every matrix's
test_signals: 10  # signals for each matrix and sparsity
trials: 4  # matrices for each m/n
complex: false  # complex signals
