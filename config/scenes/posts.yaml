# A field of posts, 2.5 m deep and 0.3 to 0.5 m apart. Each seed shifts them otherwise.
format: 1
things:
  - {kind: posts, corners_m: [[1, -2], [3.5, 2]], spacing_m: 0.4, jitter_m: 0.05}
