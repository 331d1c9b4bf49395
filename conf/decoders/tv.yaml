defaults: [_total_variation@tv, _self_]
