bench soak --hours 0.001 --json: [exit 0, format, machine, machine.cores, machine.load, machine.processor,
  machine.software, notes, robot, rows, rows.N.least, rows.N.met, rows.N.most, rows.N.name, rows.N.ratio,
  rows.N.reference, rows.N.reference_title, rows.N.target, rows.N.title, rows.N.unit, rows.N.value]
experiment failing.yaml --json: [exit 1, failed, results, trials]
sim --calibrate --for 1 --set gaits.serpentine.speed_m_s=0.09 --json: [calibration, calibration.across,
  calibration.along, calibration.friction, calibration.method, calibration.uncertainty, displacement_m,
  duration_s, exit 0, faults, head_sway_deg, heading_error_deg, outcome, realtime_factor, reason,
  settle_3pct_s, signals, signals.head_aim_rad, signals.head_offset_rad, signals.phase_rate_rad_s,
  signals.steer_rad, speed_m_s, turn_rate_deg_s, warnings]
sim --for 3 --inject 1:mute:servo=3 --json: [displacement_m, duration_s, exit 1, faults, head_sway_deg,
  heading_error_deg, outcome, realtime_factor, reason, settle_3pct_s, signals, signals.head_aim_rad,
  signals.head_offset_rad, signals.phase_rate_rad_s, signals.steer_rad, speed_m_s, turn_rate_deg_s, warnings]
sim --gait concertina --set sim.channel_width_m=0.16 --for 1 --json: [displacement_m, duration_s, exit 0,
  faults, head_sway_deg, heading_error_deg, outcome, realtime_factor, reason, settle_3pct_s, signals,
  signals.press_nm, signals.slope_rad, speed_m_s, turn_rate_deg_s, warnings]
sim --gait cosserat --reach 0.45,0.3,0 --for 1 --json: [displacement_m, duration_s, exit 0, faults,
  head_sway_deg, heading_error_deg, outcome, realtime_factor, reason, settle_3pct_s, signals,
  signals.reach_error_m, speed_m_s, turn_rate_deg_s, warnings]
sim --gait no-such-gait --json: [error, exit 2]
sim --heading 20 --for 2 --json: [displacement_m, duration_s, exit 0, faults, head_sway_deg,
  heading_error_deg, outcome, realtime_factor, reason, settle_3pct_s, signals, signals.head_aim_rad,
  signals.head_offset_rad, signals.phase_rate_rad_s, signals.steer_rad, speed_m_s, turn_rate_deg_s, warnings]
sim --path path.csv --json: [displacement_m, duration_s, exit 0, faults, head_sway_deg, heading_error_deg,
  outcome, path_end_m, path_rms_m, realtime_factor, reason, settle_3pct_s, signals, signals.head_aim_rad,
  signals.head_offset_rad, signals.path_done_m, signals.path_left_m, signals.phase_rate_rad_s,
  signals.steer_rad, speed_m_s, turn_rate_deg_s, warnings]
tune step --sim --for 1 --json: [exit 0, final_error_deg, overshoot_pct, rise_s, settle_3pct_s, times_s,
  turned_deg]
