water_filling:
  _target_: csbench.designers.WaterFilling
