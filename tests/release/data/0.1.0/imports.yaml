control.body:Body: [axes, exists, joint_count, limits_rad, link_lengths_m, link_masses_kg, link_width_m,
  pitch_joints, servo, yaw_joints]
control.body:Floats: [exists]
control.body:GRAVITY_M_S2: [exists]
control.body:Model: [body, exists, ground, ground.across, ground.along, ground.friction, ground.surface,
  step_s]
control.body:Servo: [acceleration_rad_s2, exists, lag_s, play_rad, rated_torque_nm, speed_rad_s,
  stall_torque_nm, stiffness_nm_rad]
control.body:Vector: [exists]
control.crawl:Crawl: [aim_rad, aim_rate_rad_s, cruise_rad_s, exists, flat_out, flat_out.integral,
  flat_out.latest, flat_out.phase_rad, flat_out.seconds, flat_out.steady, flat_out.steady(4 given),
  flat_out.steady(phase_rate_rad_s at 2), flat_out.steady(phase_rate_rad_s=), flat_out.steady(step_s at 3),
  flat_out.steady(step_s=), flat_out.steady(tolerance at 4), flat_out.steady(tolerance=),
  flat_out.steady(value at 1), flat_out.steady(value=), gazing, head_rad, head_rate_rad_s, head_wave_rad,
  heading_error, heading_error.integral, heading_error.latest, heading_error.phase_rad, heading_error.seconds,
  heading_error.steady, heading_error.steady(4 given), heading_error.steady(phase_rate_rad_s at 2),
  heading_error.steady(phase_rate_rad_s=), heading_error.steady(step_s at 3), heading_error.steady(step_s=),
  heading_error.steady(tolerance at 4), heading_error.steady(tolerance=), heading_error.steady(value at 1),
  heading_error.steady(value=), law, neck_rad, offset_rate_rad_s, own, speed_m_s, steer_rad, steer_rate_rad_s,
  swing_rad_s, top_speed_m_s, trim_rad, wave, wave.advance, wave.advance(2 given),
  wave.advance(rate_rad_s at 1), wave.advance(rate_rad_s=), wave.advance(step_s at 2), wave.advance(step_s=),
  wave.amplitude_rad, wave.angles, wave.angles(1 given), wave.angles(count at 1), wave.angles(count=),
  wave.cycled_rad, wave.lag_rad, wave.phase_rad, wave.rate_rad_s, wave.reshape, wave.reshape(4 given),
  wave.reshape(amplitude_rad at 1), wave.reshape(amplitude_rad=), wave.reshape(count at 3),
  wave.reshape(count=), wave.reshape(lag_rad at 2), wave.reshape(lag_rad=), wave.reshape(step_s at 4),
  wave.reshape(step_s=), wave.slopes, wave.slopes(1 given), wave.slopes(count at 1), wave.slopes(count=)]
control.crawl:LINK_SWING_DEG: [exists]
control.crawl:SerpentineSettings: [amplitude_deg, curl_limit_deg, exists, head_lead_deg, head_turn_deg_s,
  'is a control.section:Section', kd, ki, kl1, kl2, kz, look_links, phase_acceleration_rad_s2, phase_lag_deg,
  phase_rate_rad_s, play_take_up, published_kl1, published_kl2, published_kz, published_up1, published_up2,
  published_up3, published_up4, published_up5, speed_m_s, steer_far_gain, steer_filter_rad_s, steer_gain,
  steer_limit_deg, steer_near_deg, steer_near_dry_deg, steer_trim_gain, up1, up2, wave_shape_rad,
  wave_shape_rad(1 given), wave_shape_rad(segments at 1), wave_shape_rad(segments=)]
control.crawl:Situation: [aim_rate_rad_s, direction_rad, direction_rate_rad_s, exists, head_wave_rate_rad_s,
  heading_rad, neck_rate_rad_s, senses, speed_m_s]
control.crawl:USUAL_LAG_DEG: [exists]
control.gait:Action: [anchored, angles_rad, done, exists, failure, new(1 given), new(2 given), new(3 given),
  new(4 given), new(5 given), new(6 given), new(7 given), new(8 given), new(anchored at 5), new(anchored=),
  new(angles_rad at 1), new(angles_rad=), new(done at 7), new(done=), new(failure at 8), new(failure=),
  new(phase_rad at 2), new(phase_rad=), new(signals at 3), new(signals=), new(speed_m_s at 4),
  new(speed_m_s=), new(warning at 6), new(warning=), phase_rad, signals, speed_m_s, warning]
control.gait:AnyGait: [exists]
control.gait:Gait: [accepts, exists, goes_straight, name, needs_imu, new(3 given), new(laws at 3), new(laws=),
  new(model at 2), new(model=), new(settings at 1), new(settings=), obstacle, obstacle(1 given),
  obstacle(model at 1), obstacle(model=), odometry, refusal, refusal(2 given), refusal(goal at 2),
  refusal(goal=), refusal(senses at 1), refusal(senses=), settings_type, spatial, start, start(2 given),
  start(goal at 2), start(goal=), start(senses at 1), start(senses=), state_type, step, step(3 given),
  step(goal at 3), step(goal=), step(senses at 2), step(senses=), step(state at 1), step(state=)]
control.gait:Goal: [angles_rad, exists, heading_given, heading_rad, hold, law, look_m, reach_m, speed_m_s]
control.gait:SettingsT: [exists]
control.gait:StateT: [exists]
control.laws:Default: [body, body(2 given), body(crawl at 1), body(crawl=), body(now at 2), body(now=),
  exists, head, head(2 given), head(crawl at 1), head(crawl=), head(now at 2), head(now=), head_lead_rad,
  head_lead_rad(0 given), 'is a control.laws:Laws', name, new(2 given), new(model at 2), new(model=),
  new(settings at 1), new(settings=), speed, speed(2 given), speed(crawl at 1), speed(crawl=),
  speed(now at 2), speed(now=)]
control.laws:HeadingGains: [exists, new(2 given), new(3 given), new(4 given), new(5 given), new(up1 at 1),
  new(up1=), new(up2 at 2), new(up2=), new(up3 at 3), new(up3=), new(up4 at 4), new(up4=), new(up5 at 5),
  new(up5=), up1, up2, up3, up4, up5]
control.laws:Laws: [body, body(2 given), body(crawl at 1), body(crawl=), body(now at 2), body(now=), exists,
  head, head(2 given), head(crawl at 1), head(crawl=), head(now at 2), head(now=), head_lead_rad,
  head_lead_rad(0 given), name, new(2 given), new(model at 2), new(model=), new(settings at 1),
  new(settings=), speed, speed(2 given), speed(crawl at 1), speed(crawl=), speed(now at 2), speed(now=)]
control.laws:MOST_CORRECTION_RAD_S: [exists]
control.laws:MOST_SWING_RAD_S2: [exists]
control.laws:MOST_TRIM_RAD: [exists]
control.laws:PUBLISHED_LEAD_RAD: [exists]
control.laws:Published: [body, body(2 given), body(crawl at 1), body(crawl=), body(now at 2), body(now=),
  exists, head, head(2 given), head(crawl at 1), head(crawl=), head(now at 2), head(now=), head_lead_rad,
  head_lead_rad(0 given), 'is a control.laws:Laws', name, new(2 given), new(model at 2), new(model=),
  new(settings at 1), new(settings=), speed, speed(2 given), speed(crawl at 1), speed(crawl=),
  speed(now at 2), speed(now=)]
control.laws:Published2016: [body, body(2 given), body(crawl at 1), body(crawl=), body(now at 2), body(now=),
  exists, head, head(2 given), head(crawl at 1), head(crawl=), head(now at 2), head(now=), head_lead_rad,
  head_lead_rad(0 given), 'is a control.laws:Laws', 'is a control.laws:Published', name, new(2 given),
  new(model at 2), new(model=), new(settings at 1), new(settings=), speed, speed(2 given), speed(crawl at 1),
  speed(crawl=), speed(now at 2), speed(now=)]
control.laws:SPEED_FILTER_RAD_S: [exists]
control.laws:SWING_FILTER_RAD_S: [exists]
control.laws:SpeedGains: [exists, kd, kl1, kl2, kz, new(4 given), new(kd at 4), new(kd=), new(kl1 at 2),
  new(kl1=), new(kl2 at 3), new(kl2=), new(kz at 1), new(kz=)]
control.laws:heading_law: [(7 given), (error_rad at 3), (error_rad=), (error_rate_rad_s at 4),
  (error_rate_rad_s=), (gains at 1), (gains=), (inertia_ratio at 2), (inertia_ratio=), (offset_rad at 5),
  (offset_rad=), (offset_rate_rad_s at 6), (offset_rate_rad_s=), (phase_rate_rad_s at 7), (phase_rate_rad_s=),
  exists]
control.laws:speed_law: [(4 given), (error_m_s at 2), (error_m_s=), (error_rate_m_s2 at 3),
  (error_rate_m_s2=), (gains at 1), (gains=), (phase_rate_rad_s at 4), (phase_rate_rad_s=), exists]
control.section:Section: [exists, new(0 given)]
control.section:about: [(1 given), (description at 1), (description=), exists]
control.section:within: [(3 given), (description at 3), (description=), (highest at 2), (highest=),
  (lowest at 1), (lowest=), exists]
control.senses:Senses: [angles_rad, attitude, exists, head_yaw_rad, head_yaw_rate_rad_s, heading_rad, loads,
  oriented, position_m, rates_rad_s, speed_m_s, step_s, time_s, up, velocity_m_s]
tools.cli:main: [(0 given), exists]
tools.client:CutShort: [exists, 'is a tools.client:RunError']
tools.client:InputError: [exists]
tools.client:Robot: [__enter__, __exit__, camera, camera(1 given), camera(action at 1), camera(action=),
  close, close(0 given), drive, drive(**), drive(0 given), drive(1 given), drive(gait at 1), drive(gait=),
  driving, estop, estop(0 given), events, events(0 given), exists, fix, fix(0 given), fix(1 given),
  fix(2 given), fix(3 given), fix(4 given), fix(5 given), fix(age_s=), fix(heading_deg at 2),
  fix(heading_deg=), fix(link=), fix(position_m at 1), fix(position_m=), fix(use=), gaits, gaits(0 given),
  lamp, lamp(1 given), lamp(level at 1), lamp(level=), new(0 given), new(1 given), new(2 given), new(3 given),
  new(link at 1), new(link=), new(rate_hz=), new(socket=), pose, pose(1 given), pose(angles_deg at 1),
  pose(angles_deg=), relax, relax(0 given), reset, reset(0 given), status, status(0 given), steer, steer(**),
  steer(0 given), stop, stop(0 given), stream, stream(1 given), stream(2 given), stream(rate_hz at 2),
  stream(rate_hz=), stream(targets_deg at 1), stream(targets_deg=), telemetry, telemetry(0 given),
  telemetry(1 given), telemetry(2 given), telemetry(backlog=), telemetry(duration_s at 1),
  telemetry(duration_s=), tune, tune(0 given), tune(1 given), tune(2 given), tune(reset=),
  tune(settings at 1), tune(settings=), wait, wait(0 given), wait(1 given), wait(timeout_s at 1),
  wait(timeout_s=), zero, zero(0 given)]
tools.client:RunError: [exists]
tools.logs.arrays:load: [(1 given), (2 given), (path at 1), (path=), (signals at 2), (signals=), exists]
