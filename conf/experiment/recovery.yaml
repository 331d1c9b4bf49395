# @package _global_
# The error of recovering held-out signals from noisy measurements.
defaults:
  - _designs
  - _sensing
  - /data: squares
  - /designers: [amuse, pca, gaussian]
  - /decoders: [bpdn_fast]
  - /noise: common
  - /scores: []
  - _self_

kind: recovery
rows: 40
ratio: null  # measurements for each value, in place of rows: a number or a list
block: null  # a side, a length or [height, width]: measure whole images or recordings in such blocks
pieces: 20000  # training blocks to cut from whole signals, at random places
peak: auto  # the top of the scale, for PSNR and SSIM
energy: rows
energy_rule: exact  # every matrix gets exactly the budget
snr_db: [0, 10, 20, 30, 40]  # the signal-to-noise ratio: a number or a list; inf for no noise
coils:
  path: null  # sensitivity maps, (coils, height, width): each coil measures through its own
  variable: null  # which array, where the file has several
target_mse: null  # a number or a list: the fewest rows for it are shown, and adaptive stops at it
target_psnr_db: null  # the same for the PSNR
target_prd: null  # and for the PRD
test_signals: 50  # signals recovered in each trial, or all
choose_by: mse  # the score that chooses among candidates, unless score is set
