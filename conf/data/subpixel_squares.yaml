_target_: csbench.data.Squares
image_size: 16  # pixels along a side of the image
square_size: 8  # pixels along a side of the square
step: 0.25  # pixels between positions; edge pixels are partly covered
