"""Fitting matrices: to the worst secants (minimax, NuMax, the lower bound), or to any `Goal`."""
