# @package _global_
# Recover signals from your own matrix and measurements. Set data for decoders that need training.
defaults:
  - /data: null
  - /decoders: [bpdn_fast]
  - _self_

kind: decode
codec:
  path: null  # a codec.npz, in place of matrix.path, sigma and the decoder
matrix:
  path: ???  # the matrix, one measurement a row; its other keys are as for the designer file
  variable: null  # which one, if the file holds several
  transpose: false
  header: auto
  decimal: auto
  max_gigabytes: 2
measurements:
  path: ???  # the measurements, with the same keys
  variable: null
  transpose: auto  # false: one vector in each row | true: in each column | auto: whichever fits
  header: auto
  decimal: auto
  max_gigabytes: 2
mask:  # of k-space, in place of the matrix. The measurements are then k-space on the whole grid
  path: null  # the mask's file
  variable: null
  centred: auto  # true: the zero frequency is in the middle | false: in the first corner
  origin: auto  # the image's pixel from which phases count: centre, as scanners have it | corner
coils:
  path: null  # with a mask: sensitivity maps, (coils, height, width)
  variable: null
sigma: 0  # the noise's standard deviation; unless set, auto (estimated) with data, and a codec's own with one
shape: null  # [height, width] or a length: the measurements are of such a signal's blocks, in order
block: null  # with a shape, a block's [height, width]; null: square
zero_level: auto  # a baseline that was subtracted before measuring; auto: none was
real_signals: false  # under a complex matrix, whether the signals are known to be real
