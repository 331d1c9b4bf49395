kspace:
  _target_: csbench.designers.Kspace
  sampling: points  # points | lines
  axis: 0  # lines are rows of k-space; 1: columns
  images: 3  # training images that are recovered in each of 24 steps
  always: null  # frequencies that must be read: [0,1,-1] for lines, [[0,0],[1,-2]], or a mask's file
  never: null  # and those that cannot be
  centred: null  # whether such a file has the zero frequency in its middle
  image_shape: null  # null takes the data's
