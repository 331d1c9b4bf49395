# Complex steering vectors of a line of antennas, half a wavelength apart.
_target_: csbench.data.Steering
antennas: 64  # values in a signal
count: 200  # evenly spaced angles
max_angle: 1.0  # in radians, on either side
