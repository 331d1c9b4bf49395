_target_: csbench.data.Sparse
length: 256  # entries in a signal
sparsity: 10  # non-zero entries in a signal
count: 400  # signals
nonnegative: false  # true: every entry is at least zero
seed: 0  # picks the signals
complex: false  # true: complex entries
