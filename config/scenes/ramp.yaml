# A ramp of 6° up to a landing.
format: 1
things:
  - {kind: ramp, points_m: [[1, 0], [2, 0]], width_m: 2, height_m: 0.1}
  - {kind: step, corners_m: [[2, -1], [4, 1]], height_m: 0.1}
