defaults: [/families/basis_pursuit@bpdn, _self_]
