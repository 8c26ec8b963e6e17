# The robot starts in a duct that turns left, then right, and ends in a T.
format: 1
things:
  - {kind: duct, points_m: [[-1, 0], [1.2, 0], [1.2, 1], [2.4, 1]], width_m: 0.22}
  - {kind: duct, points_m: [[2.4, 0], [2.4, 2]], width_m: 0.22}
