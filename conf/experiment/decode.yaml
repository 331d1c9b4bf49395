# @package _global_
# Recover signals from your own matrix and measurements. Set data for decoders that need training.
defaults:
  - /data: null
  - /decoders: [bpdn_fast]
  - _self_

kind: decode
matrix:
  path: ???
  variable: null  # which one, if the file holds several
  transpose: false
measurements:  # one vector in each row
  path: ???
  variable: null
  transpose: false
sigma: 0  # the standard deviation of the noise on each measurement
