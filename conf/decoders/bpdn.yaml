defaults: [_basis_pursuit@bpdn, _self_]
