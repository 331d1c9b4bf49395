sparse_binary:
  _target_: csbench.designers.SparseBinary
  ones: 4  # in each column
