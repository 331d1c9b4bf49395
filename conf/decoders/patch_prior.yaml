patch_prior:
  _target_: csbench.decoders.PatchPrior
  components: 250  # at most; fewer are quicker
  patch: null  # a patch's side; null: 7 in images, 48 in recordings
  rounds: 80  # of denoising; the time grows in proportion
  levels: null  # [first, last] noise level of the denoiser, in the data's units; null: from the data
  denoiser: null  # {_target_: module.Class} replaces the learned one
  image_shape: null  # [height, width] or [channels, height, width]; null: the data's
