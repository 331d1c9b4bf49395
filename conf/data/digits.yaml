_target_: csbench.data.Digits
