bernoulli:
  _target_: csbench.designers.Bernoulli
