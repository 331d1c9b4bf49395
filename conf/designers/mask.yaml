mask:
  _target_: csbench.designers.MaskFile
  path: ???  # a file that holds a k-space mask
  variable: null  # which array, where the file has several
  centred: auto  # true: the zero frequency is in the middle | false: in the first corner
  image_shape: null  # null takes the data's
