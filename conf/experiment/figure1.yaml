# @package _global_
# The paper's Figure 1, under the paper's protocol: no held-out signals, and a trace of exactly b.
defaults:
  - ric
  - _self_

rows: [10, 20, 30, 40, 60, 80, 120, 160]
energy: 25
energy_rule: exact
secants: 2000
holdout: 0
trials: 25
