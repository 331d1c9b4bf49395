least_squares:
  _target_: csbench.decoders.LeastSquares
