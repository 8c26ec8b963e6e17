# Seventeen short links whose joints alternate between yaw and pitch.
body:
  link_length_m: 0.07
  link_mass_kg: 0.1
  link_width_m: 0.06
  joints:  # head to tail
    - {id: 1, axis: yaw}
    - {id: 2, axis: pitch}
    - {id: 3, axis: yaw}
    - {id: 4, axis: pitch}
    - {id: 5, axis: yaw}
    - {id: 6, axis: pitch}
    - {id: 7, axis: yaw}
    - {id: 8, axis: pitch}
    - {id: 9, axis: yaw}
    - {id: 10, axis: pitch}
    - {id: 11, axis: yaw}
    - {id: 12, axis: pitch}
    - {id: 13, axis: yaw}
    - {id: 14, axis: pitch}
    - {id: 15, axis: yaw}
    - {id: 16, axis: pitch}
loop:
  rate_hz: 50
