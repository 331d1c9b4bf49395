end_to_end:
  _target_: csbench.designers.EndToEnd  # needs the extra torch; decoders.network sets its network
  constraint: null  # what the hardware allows: sign, binary, bits:4, sensors…; see docs/hardware.md
  image_shape: null  # null takes the data's
