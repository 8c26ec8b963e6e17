--version: [exit 0]
drive --json: [error, exit 1]
gaits --json: [exit 0, gaits, gaits.N.accepts, gaits.N.laws, gaits.N.name, gaits.N.obstacle, gaits.N.settings,
  gaits.N.settings.amplitude_deg, gaits.N.settings.arc_deg, gaits.N.settings.bend_deg,
  gaits.N.settings.curl_limit_deg, gaits.N.settings.dwell_s, gaits.N.settings.flat_cells,
  gaits.N.settings.floor_friction, gaits.N.settings.fold_deg_s, gaits.N.settings.frequency_hz,
  gaits.N.settings.full_lock_deg, gaits.N.settings.head_lead_deg, gaits.N.settings.head_turn_deg_s,
  gaits.N.settings.kd, gaits.N.settings.ki, gaits.N.settings.kl1, gaits.N.settings.kl2, gaits.N.settings.kz,
  gaits.N.settings.least_press, gaits.N.settings.lift_deg, gaits.N.settings.lift_share,
  gaits.N.settings.links, gaits.N.settings.look_links, gaits.N.settings.margin, gaits.N.settings.most_press,
  gaits.N.settings.offset_deg, gaits.N.settings.phase_acceleration_rad_s2, gaits.N.settings.phase_lag_deg,
  gaits.N.settings.phase_rate_rad_s, gaits.N.settings.play_take_up, gaits.N.settings.published_kl1,
  gaits.N.settings.published_kl2, gaits.N.settings.published_kz, gaits.N.settings.published_up1,
  gaits.N.settings.published_up2, gaits.N.settings.published_up3, gaits.N.settings.published_up4,
  gaits.N.settings.published_up5, gaits.N.settings.rate_per_s, gaits.N.settings.speed_m_s,
  gaits.N.settings.steer_far_gain, gaits.N.settings.steer_filter_rad_s, gaits.N.settings.steer_gain,
  gaits.N.settings.steer_limit_deg, gaits.N.settings.steer_near_deg, gaits.N.settings.steer_near_dry_deg,
  gaits.N.settings.steer_trim_gain, gaits.N.settings.stride_links, gaits.N.settings.sway_deg,
  gaits.N.settings.swing_deg, gaits.N.settings.tolerance_deg, gaits.N.settings.tolerance_m,
  gaits.N.settings.up1, gaits.N.settings.up2, gaits.N.settings.wall_friction, gaits.N.summary]
gaits --set no.such=1 --json: [error, exit 2]
install --dry-run --root card: [exit 0]
no-such-command: [exit 2]
relax: [exit 1]
status --json: [error, exit 1]
stop: [exit 1]
