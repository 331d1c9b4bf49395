# @package _global_
# The keys of every experiment that measures test signals.
bits: null  # of a converter after the noise: a number or a list; null for none
flaws:  # of the instrument, which no decoder is told; each is a number or a list
  gain: 1  # multiplies every reading
  offset: 0  # the spread of the rows' own offsets, as a share of a typical reading
  drift: 0  # by this share the gain rises from the first row to the last
  blur: 0  # the standard deviation of a Gaussian blur, in pixels or samples
  shift: 0  # in pixels or samples, along each axis
design_snr_db: null  # the SNR that designers assume, if not the real one
validation: 0.25  # the share of the training signals on which candidates are chosen
