# A 20 mm cable across the way.
format: 1
things:
  - {kind: cable, points_m: [[1.1, -2], [1.1, 2]]}
