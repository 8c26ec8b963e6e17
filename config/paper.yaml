# The kind of robot in the paper that the serpentine gait follows: a pitch joint first, and heavy ends.
# The lengths and masses are estimates, with a Raspberry Pi in the head and a battery in the tail. Measure yours.
body:
  link_length_m: [0.13, 0.085, 0.085, 0.085, 0.085, 0.085, 0.085, 0.085, 0.085, 0.085, 0.14]
  link_mass_kg: [0.42, 0.19, 0.19, 0.19, 0.19, 0.19, 0.19, 0.19, 0.19, 0.19, 0.45]
  link_width_m: 0.065
  joints:  # head to tail
    - {id: 1, axis: pitch, limit_deg: 75}
    - {id: 2, axis: yaw, limit_deg: 75}
    - {id: 3, axis: pitch, limit_deg: 75}
    - {id: 4, axis: yaw, limit_deg: 75}
    - {id: 5, axis: pitch, limit_deg: 75}
    - {id: 6, axis: yaw, limit_deg: 75}
    - {id: 7, axis: pitch, limit_deg: 75}
    - {id: 8, axis: yaw, limit_deg: 75}
    - {id: 9, axis: pitch, limit_deg: 75}
    - {id: 10, axis: yaw, limit_deg: 75}
imu:
  model: mpu6050
