calibrate ground --distance 1 --json: [across, along, exit 0, friction, in_use, method, surface, uncertainty]
calibrate ground --tape --set gaits.serpentine.speed_m_s=0.15 --json: [exit 0, next, surface]
camera record --json: [exit 0, file]
camera still --json: [exit 0, file, time_s]
camera stop --json: [dropped_frames, exit 0, file, files, frames]
drive --for 0.5 --json: [exit 0, faults, heading_deg, outcome, position_m, reason, signals, state]
drive --for 1 --json: [error, exit 1]
drive --gait open-loop --detach --json: [exit 0, faults, heading_deg, outcome, position_m, reason, signals, state]
estop: [exit 0]
lamp 40% --json: [exit 0, level]
mock truth --json: [centre_m, exit 0, faults, hands_busy, head_deg, heading_deg, imu_mounting_deg, servos, servos.N.angle_deg,
  servos.N.axis, servos.N.goal_writes, servos.N.id, servos.N.plugged, servos.N.sign, servos.N.temperature_c, servos.N.torque_on,
  servos.N.zero, skipped_s, time_s]
monitor --once: [exit 0]
pose straight: [exit 0]
relax: [exit 0]
reset: [exit 0]
run --mock: [exit 0]
status --json: [anchored, battery_v, counters, counters.corrupt_frames, counters.late_frames, counters.lost_frames,
  counters.rejected_fixes, counters.rejected_imu_samples, counters.unrecorded_ticks, drive, drive.elapsed_s, drive.gait,
  drive.heading_deg, drive.holder, drive.label, drive.law, drive.phase_rad, drive.speed_m_s, drive.stage, exit 0,
  faults, fixes, head_yaw_deg, heading_deg, joints, joints.angles_deg, joints.axes, joints.goals_deg, joints.ids,
  joints.loads, joints.temperatures_c, link_lengths_m, loop, loop.busy_s, loop.lateness_s, loop.missed_ticks, loop.rate_hz,
  loop.ticks, parts, parts.camera, parts.camera.dropped_frames, parts.camera.height_px, parts.camera.recording,
  parts.camera.state, parts.camera.width_px, parts.lamp, parts.lamp.level, parts.recorder, parts.recorder.dropped_ticks,
  parts.recorder.file, parts.recorder.queued_bytes, parts.web, parts.web.link, position_m, signals, speed_m_s, speed_source,
  state, time_s, torque, type, version, warnings]
stop: [exit 0]
tune diff --json: [exit 0, gaits.serpentine.steer_gain, gaits.serpentine.steer_gain.now, gaits.serpentine.steer_gain.saved]
tune get loop --json: [exit 0, loop.priority, loop.rate_hz]
tune reset --saved: [exit 0]
tune save: [exit 0]
tune set loop.rate_hz=30: [exit 2]
tune set steer_gain=1.2: [exit 0]
zero: [exit 0]
