water_filling:
  _target_: csbench.designers.WaterFilling
  constraint: null  # what the hardware allows: sign, binary, bits:4, sensors…; see docs/hardware.md
