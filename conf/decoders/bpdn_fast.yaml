defaults: [/families/basis_pursuit@bpdn_fast, _self_]
bpdn_fast:
  backend: fast
