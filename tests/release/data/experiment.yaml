drive: {heading: 45, speed: 0.05, for: 1}
settings:
  imu: {rest_s: 0.5}
grid:
  gaits.serpentine.amplitude_deg: [25]
  law: [default, 2016]
repeats: 2
seed: 3
