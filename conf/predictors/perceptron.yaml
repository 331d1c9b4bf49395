perceptron:
  _target_: csbench.predictors.Perceptron
  effort: 1  # multiplies the steps of training
