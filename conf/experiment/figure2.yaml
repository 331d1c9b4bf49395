# @package _global_
# The paper's Figure 2, under the paper's protocol: training images, and AMUSE picks the energy.
defaults:
  - recovery
  - override /designers: [amuse, gaussian]
  - override /decoders: [bpdn]
  - _self_

rows: 100
energy: search
secants: 2000
holdout: 0
test_signals: 10
