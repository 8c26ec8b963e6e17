exported csv: [acceleration_m_s2.x, acceleration_m_s2.y, acceleration_m_s2.z, angle_rad.1, angle_rad.2,
  angle_rad.3, angle_rad.4, angle_rad.5, angle_rad.6, angle_rad.7, angle_rad.8, angle_rad.9, busy_s,
  compute_s, corrupt_frames, count.1, count.2, count.3, count.4, count.5, count.6, count.7, count.8, count.9,
  current_a.1, current_a.2, current_a.3, current_a.4, current_a.5, current_a.6, current_a.7, current_a.8,
  current_a.9, drive, flags.1, flags.2, flags.3, flags.4, flags.5, flags.6, flags.7, flags.8, flags.9,
  gait.head_aim_rad, gait.head_offset_rad, gait.phase_rate_rad_s, gait.steer_rad, goal_count.1, goal_count.2,
  goal_count.3, goal_count.4, goal_count.5, goal_count.6, goal_count.7, goal_count.8, goal_count.9,
  goal_rad.1, goal_rad.2, goal_rad.3, goal_rad.4, goal_rad.5, goal_rad.6, goal_rad.7, goal_rad.8, goal_rad.9,
  gyro_rad_s.x, gyro_rad_s.y, gyro_rad_s.z, head_yaw_rad, heading_goal_rad, heading_rad, label, late_frames,
  lateness_s, load.1, load.2, load.3, load.4, load.5, load.6, load.7, load.8, load.9, lost_frames,
  missed_ticks, phase_rad, power_w, rejected_samples, speed_goal_m_s, speed_m_s, state, temperature_c.1,
  temperature_c.2, temperature_c.3, temperature_c.4, temperature_c.5, temperature_c.6, temperature_c.7,
  temperature_c.8, temperature_c.9, tick, time_s, tracking_error_rad.1, tracking_error_rad.2,
  tracking_error_rad.3, tracking_error_rad.4, tracking_error_rad.5, tracking_error_rad.6,
  tracking_error_rad.7, tracking_error_rad.8, tracking_error_rad.9, voltage_v.1, voltage_v.2, voltage_v.3,
  voltage_v.4, voltage_v.5, voltage_v.6, voltage_v.7, voltage_v.8, voltage_v.9, x_m, y_m]
exported npz: [acceleration_m_s2, angle_rad, busy_s, compute_s, corrupt_frames, count, current_a, drive,
  events.kind, events.text, events.time_s, fixes.added, fixes.aligned, fixes.heading_rad, fixes.link,
  fixes.time_s, fixes.use, fixes.x_m, fixes.y_m, flags, gait.head_aim_rad, gait.head_offset_rad,
  gait.phase_rate_rad_s, gait.steer_rad, goal_count, goal_rad, gyro_rad_s, head_yaw_rad, heading_goal_rad,
  heading_rad, label, late_frames, lateness_s, load, lost_frames, missed_ticks, phase_rad, power_w,
  rejected_samples, speed_goal_m_s, speed_m_s, state, temperature_c, tick, time_s, tracking_error_rad,
  voltage_v, x_m, y_m]
kept context: [calibration, format, settings, sim, software, software.host, software.machine, software.numpy,
  software.python, software.snakebot]
kept events: [kind, text, time_s]
kept fixes: [added, aligned, heading_rad, link, time_s, use, x_m, y_m]
kept ticks: [acceleration_m_s2 x3, angle_rad x9, busy_s, compute_s, corrupt_frames, count x9, current_a x9,
  drive, flags x9, gait.head_aim_rad, gait.head_offset_rad, gait.phase_rate_rad_s, gait.steer_rad,
  goal_count x9, goal_rad x9, gyro_rad_s x3, head_yaw_rad, heading_goal_rad, heading_rad, label, late_frames,
  lateness_s, load x9, lost_frames, missed_ticks, phase_rad, power_w, rejected_samples, speed_goal_m_s,
  speed_m_s, state, temperature_c x9, tick, time_s, tracking_error_rad x9, voltage_v x9, x_m, y_m]
new context: [calibration, format, settings, sim, software, software.host, software.machine, software.numpy,
  software.python, software.snakebot]
new events: [kind, text, time_s]
new ticks: [acceleration_m_s2 x3, angle_rad x9, busy_s, compute_s, corrupt_frames, count x9, current_a x9,
  drive, flags x9, gait.head_aim_rad, gait.head_offset_rad, gait.phase_rate_rad_s, gait.steer_rad,
  goal_count x9, goal_rad x9, gyro_rad_s x3, head_yaw_rad, heading_goal_rad, heading_rad, label, late_frames,
  lateness_s, load x9, lost_frames, missed_ticks, phase_rad, power_w, rejected_samples, speed_goal_m_s,
  speed_m_s, state, temperature_c x9, tick, time_s, tracking_error_rad x9, voltage_v x9, x_m, y_m]
