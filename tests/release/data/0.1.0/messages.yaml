routes: [/ from another origin gives 403, / gives 200 text/html, / with a wrong token gives 401,
  /camera.mjpg from another origin gives 403, /camera.mjpg gives 200 multipart/x-mixed-replace,
  /camera.mjpg with a wrong token gives 401, /ws from another origin gives 403,
  /ws with a wrong token gives 401]
socket ask: [done, reply processes, reply processes.camera, reply processes.lamp, reply processes.loop,
  reply processes.mock, reply processes.recorder, reply processes.supervisor, reply processes.web, reply sim,
  reply state_folder, reply stated]
socket camera: [action, done, reply dropped_frames, reply file, reply files, reply frames, reply time_s]
socket drive: [angles_deg, detach, done, duration_s, fresh, gait, heading_deg, holder, issued_s, label, law,
  look_m, path_m, reach_m, reply settings, settings, speed_m_s]
socket estop: [done]
socket event: [holder, kind, outcome, text, time_s, type, version]
socket fix: [age_s, done, heading_deg, link, position_m, time_s, use]
socket gaits: [done, reply gaits, reply gaits.N.accepts, reply gaits.N.laws, reply gaits.N.name,
  reply gaits.N.obstacle, reply gaits.N.settings, reply gaits.N.summary]
socket lamp: [done, level, reply level]
socket relax: [done]
socket reply: [bad_input, data, id, 'no-such-type: refused=True bad_input=True', refusal,
  'steer: refused=True bad_input=False', time_s, type, version]
socket reset: [done]
socket status: [anchored, battery_v, counters, counters.corrupt_frames, counters.late_frames,
  counters.lost_frames, counters.rejected_fixes, counters.rejected_imu_samples, counters.unrecorded_ticks,
  drive, drive.elapsed_s, drive.gait, drive.heading_deg, drive.holder, drive.label, drive.law,
  drive.phase_rad, drive.speed_m_s, drive.stage, faults, fixes, head_yaw_deg, heading_deg, joints,
  joints.angles_deg, joints.axes, joints.goals_deg, joints.ids, joints.loads, joints.temperatures_c,
  link_lengths_m, loop, loop.busy_s, loop.lateness_s, loop.missed_ticks, loop.rate_hz, loop.ticks, parts,
  parts.camera, parts.camera.dropped_frames, parts.camera.height_px, parts.camera.recording,
  parts.camera.state, parts.camera.width_px, parts.lamp, parts.lamp.level, parts.recorder,
  parts.recorder.dropped_ticks, parts.recorder.file, parts.recorder.queued_bytes, parts.web, parts.web.link,
  position_m, signals, speed_m_s, speed_source, state, time_s, torque, type, version, warnings]
socket steer: [angles_deg, done, heading_deg, holder, look_m, reach_m, speed_m_s]
socket stop: [done, holder]
socket subscribe: [done, rate_hz]
socket tune: [done, reply settings, reply started, reset, settings]
socket zero: [done]
websocket ask: [done, reply processes, reply processes.camera, reply processes.lamp, reply processes.loop,
  reply processes.mock, reply processes.recorder, reply processes.supervisor, reply processes.web, reply sim,
  reply state_folder, reply stated]
websocket camera: [action, done, reply dropped_frames, reply file, reply files, reply frames, reply time_s]
websocket drive: [angles_deg, detach, done, duration_s, fresh, gait, heading_deg, holder, issued_s, label,
  law, look_m, path_m, reach_m, reply settings, settings, speed_m_s]
websocket estop: [done]
websocket event: [holder, kind, kind=accepted, kind=began, kind=cleared, kind=ended, kind=fault, kind=state,
  kind=tuned, kind=warning, kind=zeroed, outcome, outcome=None, outcome=displaced, outcome=done,
  outcome=expired, outcome=fault, outcome=stopped, text, time_s, type, version]
websocket fix: [age_s, done, heading_deg, link, position_m, time_s, use]
websocket gaits: [done, reply gaits, reply gaits.N.accepts, reply gaits.N.laws, reply gaits.N.name,
  reply gaits.N.obstacle, reply gaits.N.settings, reply gaits.N.summary]
websocket lamp: [done, level, reply level]
websocket relax: [done]
websocket reply: [bad_input, data, id, 'no-such-type: refused=True bad_input=True', refusal,
  'steer: refused=True bad_input=False', time_s, type, version]
websocket reset: [done]
websocket status: [anchored, battery_v, counters, counters.corrupt_frames, counters.late_frames,
  counters.lost_frames, counters.rejected_fixes, counters.rejected_imu_samples, counters.unrecorded_ticks,
  drive, drive.elapsed_s, drive.gait, drive.heading_deg, drive.holder, drive.label, drive.law,
  drive.phase_rad, drive.speed_m_s, drive.stage, faults, fixes, head_yaw_deg, heading_deg, joints,
  joints.angles_deg, joints.axes, joints.goals_deg, joints.ids, joints.loads, joints.temperatures_c,
  link_lengths_m, loop, loop.busy_s, loop.lateness_s, loop.missed_ticks, loop.rate_hz, loop.ticks, parts,
  parts.camera, parts.camera.dropped_frames, parts.camera.height_px, parts.camera.recording,
  parts.camera.state, parts.camera.width_px, parts.lamp, parts.lamp.level, parts.recorder,
  parts.recorder.dropped_ticks, parts.recorder.file, parts.recorder.queued_bytes, parts.web, parts.web.link,
  position_m, signals, speed_m_s, speed_source, state, time_s, torque, type, version, warnings]
websocket steer: [angles_deg, done, heading_deg, holder, look_m, reach_m, speed_m_s]
websocket stop: [done, holder]
websocket subscribe: [done, rate_hz]
websocket tune: [done, reply settings, reply started, reset, settings]
websocket zero: [done]
