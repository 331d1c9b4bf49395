perceptron:
  _target_: csbench.predictors.Perceptron
  effort: 1  # multiplies the steps of training
  balanced: false  # true: each class weighs the same, however rare it is
