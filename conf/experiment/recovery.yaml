# @package _global_
# The error of recovering held-out signals from noisy measurements.
defaults:
  - _designs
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
energy_rule: exact
snr_db: [0, 10, 20, 30, 40]  # a number or a list; inf for no noise
bits: null  # of a converter after the noise: a number or a list; null for none
flaws:  # of the instrument, which no decoder is told; each is a number or a list
  gain: 1  # multiplies every reading
  offset: 0  # the spread of the rows' own offsets, as a share of a typical reading
  drift: 0  # by this share the gain rises from the first row to the last
  blur: 0  # the standard deviation of a Gaussian blur, in pixels or samples
  shift: 0  # in pixels or samples, along each axis
coils:
  path: null  # sensitivity maps, (coils, height, width): each coil measures through its own
  variable: null
design_snr_db: null  # the SNR that designers assume, if not the real one
target_mse: null  # a number or a list: the fewest rows for it are shown, and adaptive stops at it
target_psnr_db: null  # the same for the PSNR
target_prd: null  # and for the PRD
test_signals: 50  # signals recovered in each trial, or all
validation: 0.25  # the share of the training signals on which candidates are chosen
choose_by: mse  # the score that chooses among candidates, unless score is set
