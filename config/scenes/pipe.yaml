# The robot starts in a level pipe with one elbow to the left.
format: 1
things:
  - {kind: pipe, points_m: [[-1, 0], [1.5, 0], [1.5, 1.5]], diameter_m: 0.15}
