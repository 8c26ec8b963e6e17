# Written by `snakebot tune save`. It lies over your settings file.
format: 1
gaits:
  serpentine:
    steer_gain: 1.5
safety:
  hold_s: 20.0
