# After sensing, at each design's own SNR.
_target_: csbench.noise.OwnSnr
