defaults: [/families/total_variation@tv, _self_]
