# The default robot: ten links in a plane. Copy it, or start a file with `profile: planar`.
body:
  link_length_m: 0.14
  link_mass_kg: 0.2
  link_width_m: 0.06
  joints:  # head to tail
    - {id: 1, axis: yaw}
    - {id: 2, axis: yaw}
    - {id: 3, axis: yaw}
    - {id: 4, axis: yaw}
    - {id: 5, axis: yaw}
    - {id: 6, axis: yaw}
    - {id: 7, axis: yaw}
    - {id: 8, axis: yaw}
    - {id: 9, axis: yaw}
loop:
  rate_hz: 100
