tune auto --generations 1 --config short.yaml --json: [after, after.aim, after.failed, after.head_sway_deg,
  after.heading_error_deg, after.lenient_settle_s, after.settle_s, after.speed_error, after.top_speed_m_s,
  after.torque_share, after.veer_deg, before, before.aim, before.failed, before.head_sway_deg,
  before.heading_error_deg, before.lenient_settle_s, before.settle_s, before.speed_error,
  before.top_speed_m_s, before.torque_share, before.veer_deg, exit 0, file, seeds, settings, trials]
