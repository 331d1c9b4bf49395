least_error:
  _target_: csbench.designers.LeastError
  components: null  # as in the mixture decoder
  mixtures: 5  # the same
  steps: null  # of gradient descent; null: as many as the problem's size allows
