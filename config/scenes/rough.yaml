# Bumps of up to 15 mm. Each seed lays them otherwise.
format: 1
things:
  - {kind: rough, corners_m: [[1, -1], [3, 1]], height_m: 0.015}
