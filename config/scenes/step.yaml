# A step as high as the shipped profiles are wide.
format: 1
things:
  - {kind: step, corners_m: [[1.1, -2], [5, 2]], height_m: 0.06}
