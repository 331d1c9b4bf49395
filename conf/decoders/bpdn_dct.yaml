defaults: [/families/basis_pursuit@bpdn_dct, _self_]
bpdn_dct:
  backend: fast
  subtract_mean: true
  basis: dct
