_target_: csbench.data.Squares
image_size: 16  # pixels along a side of the image
square_size: 8  # pixels along a side of the square
step: 1  # pixels between positions
