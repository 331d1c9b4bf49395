lmmse:
  _target_: csbench.decoders.LinearMmse
