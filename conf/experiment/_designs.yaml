# @package _global_
# The keys of every experiment that designs matrices for a data set.
rows: [10, 20, 40]  # measurements: a number or a list
energy: null  # the sum of a matrix's squared entries: a number, null (no limit), rows (one unit a row), search, or a list of these
secants: 20000  # training pairs to draw, or all
test_secants: all  # held-out pairs to draw, or all
holdout: 0.25  # the share of signals held out; 0 tests on the training signals, as the paper does
trials: 5  # repeats, each with its own split and noise
zero_level: auto  # the value that stands for no signal; auto finds an offset that dwarfs the variation
measure_channels: auto  # together | apart: a matrix for each channel | alike: one matrix for all
energy_search:  # with energy=search, every designer gets the energy that this designer picks, by default AMUSE
  _target_: csbench.designers.Amuse
