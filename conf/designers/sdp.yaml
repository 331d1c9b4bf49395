sdp:
  _target_: csbench.designers.Sdp
