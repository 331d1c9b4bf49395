hadamard:
  _target_: csbench.designers.Hadamard
  order: zigzag  # zigzag | sequency | cake_cutting | variance | random
  image_shape: null  # null takes the data's
