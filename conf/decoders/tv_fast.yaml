defaults: [/families/total_variation@tv_fast, _self_]
tv_fast:
  backend: fast
