# After sensing, with one variance for all designs.
_target_: csbench.noise.CommonVariance
