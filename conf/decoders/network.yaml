network:
  _target_: csbench.decoders.Network  # needs the extra torch
  steps: null  # of training; null: by the data's size, and a few minutes at most
  stages: 6  # each improves the signal and restores its measurements
  width: 32  # channels inside a stage
  module: null  # {_target_: module.Class}: a torch.nn.Module of your own, in place of the built-in one
  threads: 1  # cores for training and decoding
  device: cpu  # cpu | cuda
  image_shape: null  # [height, width] or [channels, height, width]; null: the data's
