calibrate imu --mock --no-prompt --json: [exit 0, file, forward_assumed, gyro_bias_deg_s, mounting_deg]
calibrate joints --mock --no-prompt --json: [exit 0, file, joints, joints.N.axis, joints.N.id,
  joints.N.limit_deg, joints.N.offset, joints.N.sign, joints.N.zero]
calibrate servos --mock --no-prompt --json: [acceleration_deg_s2, exit 0, file, joints, joints.9,
  joints.9.acceleration_deg_s2, joints.9.lag_s, joints.9.play_deg, joints.9.top_speed_deg_s, lag_s, play_deg,
  top_speed_deg_s]
doctor --json --mock: [checks, checks.N.name, checks.N.remedy, checks.N.result, checks.N.seen, exit 1, ok]
doctor --mock --json: [checks, checks.N.name, checks.N.remedy, checks.N.result, checks.N.seen, exit 0, ok]
mock inject detach: [exit 0]
mockbus: [exit 0]
servo read 3 --mock --json: [exit 0, id, registers, registers.acceleration, registers.acceleration_limit,
  registers.baud, registers.byte_order, registers.current, registers.dead_band_down, registers.dead_band_up,
  registers.firmware_major, registers.firmware_minor, registers.gain_d, registers.gain_i, registers.gain_p,
  registers.goal, registers.goal_in_force, registers.id, registers.integral_limit, registers.led_alarms,
  registers.load, registers.lock, registers.max_current, registers.max_position, registers.max_temperature,
  registers.max_torque, registers.max_voltage, registers.min_position, registers.min_voltage, registers.mode,
  registers.model, registers.moving, registers.offset, registers.overcurrent_time, registers.overload_drive,
  registers.overload_load, registers.overload_time, registers.phase, registers.position,
  registers.protections, registers.pwm, registers.resolution, registers.response_level,
  registers.return_delay, registers.speed, registers.speed_gain_i, registers.speed_gain_p,
  registers.speed_limit, registers.start_drive, registers.status, registers.temperature, registers.torque,
  registers.torque_limit, registers.voltage, registers.write_held]
servo scan --baud 1000000 --mock --json: [error, exit 1]
servo scan --mock --baud 1000000 --json: [exit 0, missing_ids, servos, servos.N.baud, servos.N.firmware,
  servos.N.flags, servos.N.id, servos.N.model, servos.N.position, servos.N.temperature_c, servos.N.trouble,
  servos.N.voltage_limits_v, servos.N.voltage_v]
servo write 3 gain_p 32 --mock: [exit 0]
