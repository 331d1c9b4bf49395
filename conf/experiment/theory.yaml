# @package _global_
# The paper's bounds beside the measured RIC and distortion.
defaults:
  - _designs
  - /data: squares
  - /designers: [amuse, amuse_sound]
  - _self_

kind: theory
rows: [20, 40, 80, 160, 320, 640]
energy: 25
secants: 2000
holdout: 0
trials: 3
epsilon: [0.02, 0.05, 0.1, 0.2, 0.4]  # sizes of the perturbations
