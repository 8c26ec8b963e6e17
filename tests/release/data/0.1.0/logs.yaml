log add-fixes 1 seen.csv --offset 0: [exit 0]
log export 1: [exit 0]
log keep 1: [exit 0]
log list --json: [exit 0, files, files.N.complete, files.N.duration_s, files.N.kept, files.N.labels,
  files.N.name, files.N.recording, files.N.size_bytes, folder]
log plot 1: [exit 0]
log repair 1: [exit 0]
log replay new.mcap --json: [changes, complete, differing_ticks, exit 0, first_difference,
  largest_difference_counts, rms_difference_counts, skipped_ticks, ticks, tolerance_counts]
log replay new.mcap --set gaits.serpentine.amplitude_deg=20 --json: [changes,
  changes.gaits.serpentine.amplitude_deg, complete, differing_ticks, exit 1, first_difference,
  first_difference.recorded, first_difference.replayed, first_difference.tick, first_difference.time_s,
  largest_difference_counts, rms_difference_counts, skipped_ticks, ticks, tolerance_counts]
log report 1: [exit 0]
log summary absent.mcap --json: [error, exit 2]
log summary last --json: [complete, damaged, drives, drives.N.began_s, drives.N.displacement_m,
  drives.N.distance_m, drives.N.duration_s, drives.N.energy_j, drives.N.energy_j_per_m, drives.N.gait,
  drives.N.head_sway_deg, drives.N.heading_error_deg, drives.N.heading_goal_deg, drives.N.label, drives.N.law,
  drives.N.number, drives.N.outcome, drives.N.reason, drives.N.settle_3pct_s, drives.N.sources,
  drives.N.sources.displacement_m, drives.N.sources.distance_m, drives.N.sources.energy_j,
  drives.N.sources.energy_j_per_m, drives.N.sources.head_sway_deg, drives.N.sources.heading_error_deg,
  drives.N.sources.settle_3pct_s, drives.N.sources.speed_m_s, drives.N.sources.tracking_error_deg,
  drives.N.sources.worst_tracking_error_deg, drives.N.speed_goal_m_s, drives.N.speed_m_s,
  drives.N.tracking_error_deg, drives.N.turn_rate_deg_s, drives.N.whole, drives.N.worst_tracking_error_deg,
  dropped_ticks, duration_s, exit 0, faults, file, idle_ticks, missed_ticks, simulated, start_s, ticks,
  warnings, worst_lateness_s]
sim --heading 20 --for 2 --log new.mcap: [exit 0]
