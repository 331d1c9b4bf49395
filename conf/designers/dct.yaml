dct:
  _target_: csbench.designers.Dct
  order: zigzag  # zigzag | variance | random
  image_shape: null  # null takes the data's
