mixture:
  _target_: csbench.decoders.Mixture
  components: null  # of the largest mixture; null: from the number of training signals
  mixtures: 5  # how many are learned and blended, each half the size of the last
  clip: true  # keep answers within any bound at which the training values pile up
