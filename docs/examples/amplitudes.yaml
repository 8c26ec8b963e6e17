# snakebot experiment docs/examples/amplitudes.yaml --out results
drive: {heading: 45, speed: 0.05, for: 40}
grid:
  gaits.serpentine.amplitude_deg: [25, 35, 45]
  law: [default, published]
repeats: 3
