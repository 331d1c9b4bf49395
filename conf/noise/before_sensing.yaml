# On the signal, before sensing; whitened for the decoder.
_target_: csbench.noise.BeforeSensing
