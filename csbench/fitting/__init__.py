"""Fitting a matrix to the worst secants: what minimax, NuMax and `certificate` share.

frame     coordinates for the signals       working   the few pairs that an iteration visits
search    finds the worst pairs of all      lbfgs     the inner minimiser
fit       the method of multipliers         convex    a fit whose rank is free, and its dual

`descent` stands apart: it follows the noisy gradient of any loss.
"""
