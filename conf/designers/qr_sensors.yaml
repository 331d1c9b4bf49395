qr_sensors:
  _target_: csbench.designers.QrSensors
