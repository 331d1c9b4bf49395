"""How each kind of experiment is shown. These modules import neither pandas nor matplotlib."""
