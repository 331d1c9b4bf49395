lda:
  _target_: csbench.designers.Lda
