adagio:
  _target_: csbench.designers.Adagio
