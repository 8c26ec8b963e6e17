snakebot: [--help, --version, -h, 0 arguments]
snakebot bench: [--config X, --config from $SNAKEBOT_CONFIG, --help, --hours X, --json, --robot, --scale X,
  --set X, --set X..., -h, 0 arguments, 1 arguments, 2 arguments, argument 1=bus, argument 1=gaits,
  argument 1=loop, argument 1=sim, argument 1=soak, argument 1=stages, argument 1=start, argument 1=stress,
  without --config, without --hours, without --scale, without --set]
snakebot calibrate: [--help, -h, 0 arguments]
snakebot calibrate ground: [--config X, --config from $SNAKEBOT_CONFIG, --distance X, --help, --json, --set X,
  --set X..., --surface X, --tape, -h, 0 arguments, without --config, without --distance, without --set,
  without --surface]
snakebot calibrate imu: [--config X, --config from $SNAKEBOT_CONFIG, --forward X, --forward=-x, --forward=-y,
  --forward=-z, --forward=x, --forward=y, --forward=z, --help, --json, --mock, --no-prompt, --set X,
  --set X..., -h, 0 arguments, without --config, without --forward, without --set]
snakebot calibrate joints: [--axes X, --config X, --config from $SNAKEBOT_CONFIG, --help, --json, --limits X,
  --mock, --no-prompt, --set X, --set X..., --signs X, -h, 0 arguments, without --axes, without --config,
  without --limits, without --set, without --signs]
snakebot calibrate servos: [--config X, --config from $SNAKEBOT_CONFIG, --help, --joint X, --joint X...,
  --json, --mock, --no-prompt, --set X, --set X..., -h, 0 arguments, without --config, without --joint,
  without --set]
snakebot camera: [--help, -h, 0 arguments]
snakebot camera record: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --set X, --set X..., -h,
  0 arguments, without --config, without --set]
snakebot camera still: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --set X, --set X..., -h,
  0 arguments, without --config, without --set]
snakebot camera stop: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --set X, --set X..., -h,
  0 arguments, without --config, without --set]
snakebot doctor: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --mock, --set X, --set X..., -h,
  0 arguments, without --config, without --set]
snakebot drive: [--config X, --config from $SNAKEBOT_CONFIG, --detach, --for X, --fresh, --gait X,
  --heading X, --help, --json, --label X, --law X, --look X, --path X, --reach X, --set X, --set X...,
  --speed X, -h, 0 arguments, without --config, without --for, without --gait, without --heading,
  without --label, without --law, without --look, without --path, without --reach, without --set,
  without --speed]
snakebot estop: [--config X, --config from $SNAKEBOT_CONFIG, --help, --set X, --set X..., -h, 0 arguments,
  without --config, without --set]
snakebot experiment: [--config X, --config from $SNAKEBOT_CONFIG, --help, --jobs X, --json, --out X,
  --retry-failed, --robot, --set X, --set X..., --yes, -h, 1 arguments, without --config, without --jobs,
  without --out, without --set]
snakebot gaits: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --set X, --set X..., -h,
  0 arguments, without --config, without --set]
snakebot install: [--config X, --config from $SNAKEBOT_CONFIG, --dry-run, --help, --root X, --set X,
  --set X..., --uninstall, --user X, --user from $SUDO_USER, -h, 0 arguments, without --config,
  without --root, without --set, without --user]
snakebot lamp: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --set X, --set X..., -h,
  1 arguments, without --config, without --set]
snakebot log: [--help, -h, 0 arguments]
snakebot log add-fixes: [--columns X, --config X, --config from $SNAKEBOT_CONFIG, --frame X, --help, --link X,
  --offset X, --output X, --set X, --set X..., --unit X, --unit=cm, --unit=m, --unit=mm, --up X, --up=y,
  --up=z, -h, -o X, 2 arguments, without --columns, without --config, without --frame, without --link,
  without --output, without --set, without --unit, without --up, without -o]
snakebot log export: [--config X, --config from $SNAKEBOT_CONFIG, --format X, --format=csv, --format=npz,
  --help, --output X, --set X, --set X..., --table X, --table=events, --table=fixes, --table=ticks, -h, -o X,
  1 arguments, without --config, without --format, without --output, without --set, without --table,
  without -o]
snakebot log keep: [--config X, --config from $SNAKEBOT_CONFIG, --help, --set X, --set X..., --undo, -h,
  1 arguments, 2 arguments, without --config, without --set]
snakebot log list: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --set X, --set X..., -h,
  0 arguments, 1 arguments, without --config, without --set]
snakebot log plot: [--config X, --config from $SNAKEBOT_CONFIG, --help, --label X, --label X..., --output X,
  --set X, --set X..., --signal X, --signal X..., --width X, -h, -o X, -s X, -s X..., 1 arguments,
  2 arguments, without --config, without --label, without --output, without --set, without --signal,
  without --width, without -o, without -s]
snakebot log pull: [--config X, --config from $SNAKEBOT_CONFIG, --help, --set X, --set X..., --to X, -h,
  1 arguments, without --config, without --set, without --to]
snakebot log repair: [--config X, --config from $SNAKEBOT_CONFIG, --help, --output X, --set X, --set X..., -h,
  -o X, 1 arguments, without --config, without --output, without --set, without -o]
snakebot log replay: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --output X, --set X,
  --set X..., --tolerance X, -h, -o X, 1 arguments, without --config, without --output, without --set,
  without --tolerance, without -o]
snakebot log report: [--config X, --config from $SNAKEBOT_CONFIG, --help, --output X, --set X, --set X..., -h,
  -o X, 1 arguments, without --config, without --output, without --set, without -o]
snakebot log summary: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --set X, --set X..., -h,
  1 arguments, without --config, without --set]
snakebot mock: [--help, -h, 0 arguments]
snakebot mock hand: [--help, -h, 0 arguments]
snakebot mock hand bend: [--config X, --config from $SNAKEBOT_CONFIG, --help, --set X, --set X..., -h,
  2 arguments, without --config, without --set]
snakebot mock hand hold: [--config X, --config from $SNAKEBOT_CONFIG, --help, --pitch X, --roll X, --set X,
  --set X..., --yaw X, -h, 0 arguments, without --config, without --pitch, without --roll, without --set,
  without --yaw]
snakebot mock hand plug: [--config X, --config from $SNAKEBOT_CONFIG, --help, --none, --set X, --set X..., -h,
  0 arguments, 1 arguments, 2 arguments, without --config, without --set]
snakebot mock hand release: [--config X, --config from $SNAKEBOT_CONFIG, --help, --set X, --set X..., -h,
  0 arguments, without --config, without --set]
snakebot mock hand straight: [--config X, --config from $SNAKEBOT_CONFIG, --help, --set X, --set X..., -h,
  0 arguments, without --config, without --set]
snakebot mock inject: [--config X, --config from $SNAKEBOT_CONFIG, --help, --set X, --set X..., -h,
  1 arguments, 2 arguments, without --config, without --set]
snakebot mock truth: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --set X, --set X..., -h,
  0 arguments, without --config, without --set]
snakebot mockbus: [--config X, --config from $SNAKEBOT_CONFIG, --help, --inject X, --inject X..., --port X,
  --set X, --set X..., --world X, --world=mujoco, --world=planar, -h, 0 arguments, without --config,
  without --inject, without --port, without --set, without --world]
snakebot monitor: [--config X, --config from $SNAKEBOT_CONFIG, --help, --once, --set X, --set X..., -h,
  0 arguments, 1 arguments, argument 1 from $SNAKEBOT_LINK, without --config, without --set]
snakebot pose: [--config X, --config from $SNAKEBOT_CONFIG, --help, --set X, --set X..., -h, 1 arguments,
  without --config, without --set]
snakebot relax: [--config X, --config from $SNAKEBOT_CONFIG, --direct, --help, --set X, --set X..., -h,
  0 arguments, without --config, without --set]
snakebot reproduce: [--help, -h, 0 arguments]
snakebot reproduce concertina: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --plot X, --set X,
  --set X..., -h, 0 arguments, without --config, without --plot, without --set]
snakebot reproduce cosserat: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --plot X, --set X,
  --set X..., -h, 0 arguments, without --config, without --plot, without --set]
snakebot reproduce vhc: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --plot X, --set X,
  --set X..., -h, 0 arguments, without --config, without --plot, without --set]
snakebot reset: [--config X, --config from $SNAKEBOT_CONFIG, --help, --set X, --set X..., -h, 0 arguments,
  without --config, without --set]
snakebot run: [--config X, --config from $SNAKEBOT_CONFIG, --help, --inject X, --inject X..., --mock, --set X,
  --set X..., --world X, --world=mujoco, --world=planar, -h, 0 arguments, without --config, without --inject,
  without --set, without --world]
snakebot servo: [--help, -h, 0 arguments]
snakebot servo move: [--by X, --config X, --config from $SNAKEBOT_CONFIG, --count X, --help, --hold X, --mock,
  --set X, --set X..., --speed X, --to X, --torque X, -h, 1 arguments, without --by, without --config,
  without --count, without --hold, without --set, without --speed, without --to, without --torque]
snakebot servo read: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --mock, --set X, --set X...,
  -h, 1 arguments, 2 arguments, 3 arguments, without --config, without --set]
snakebot servo scan: [--baud X, --baud X..., --baud=1000000, --baud=115200, --baud=128000, --baud=250000,
  --baud=38400, --baud=500000, --baud=57600, --baud=76800, --config X, --config from $SNAKEBOT_CONFIG, --help,
  --json, --mock, --set X, --set X..., -h, 0 arguments, without --baud, without --config, without --set]
snakebot servo set-id: [--config X, --config from $SNAKEBOT_CONFIG, --guided, --help, --mock, --no-prompt,
  --set X, --set X..., --start X, --wait X, -h, 0 arguments, 1 arguments, 2 arguments, without --config,
  without --set, without --start, without --wait]
snakebot servo write: [--config X, --config from $SNAKEBOT_CONFIG, --force, --help, --mock, --save, --set X,
  --set X..., -h, 3 arguments, without --config, without --set]
snakebot sim: [--calibrate, --config X, --config from $SNAKEBOT_CONFIG, --detach, --for X, --fresh, --gait X,
  --heading X, --help, --inject X, --inject X..., --json, --label X, --law X, --log X, --look X, --path X,
  --plot X, --reach X, --set X, --set X..., --speed X, --video X, --world X, --world=mujoco, --world=planar,
  -h, 0 arguments, without --config, without --for, without --gait, without --heading, without --inject,
  without --label, without --law, without --log, without --look, without --path, without --plot,
  without --reach, without --set, without --speed, without --video, without --world]
snakebot status: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --set X, --set X..., -h,
  0 arguments, without --config, without --set]
snakebot stop: [--config X, --config from $SNAKEBOT_CONFIG, --help, --set X, --set X..., -h, 0 arguments,
  without --config, without --set]
snakebot tune: [--help, -h, 0 arguments]
snakebot tune auto: [--config X, --config from $SNAKEBOT_CONFIG, --generations X, --help, --jobs X, --json,
  --minutes X, --out X, --output X, --set X, --set X..., --speed X, -h, -o X, 0 arguments, without --config,
  without --generations, without --jobs, without --minutes, without --out, without --output, without --set,
  without --speed, without -o]
snakebot tune diff: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --set X, --set X..., -h,
  0 arguments, without --config, without --set]
snakebot tune get: [--config X, --config from $SNAKEBOT_CONFIG, --help, --json, --set X, --set X..., -h,
  0 arguments, 1 arguments, 2 arguments, without --config, without --set]
snakebot tune reset: [--config X, --config from $SNAKEBOT_CONFIG, --help, --saved, --set X, --set X..., -h,
  0 arguments, without --config, without --set]
snakebot tune save: [--config X, --config from $SNAKEBOT_CONFIG, --help, --set X, --set X..., -h, 0 arguments,
  without --config, without --set]
snakebot tune set: [--config X, --config from $SNAKEBOT_CONFIG, --help, --set X, --set X..., -h, 1 arguments,
  2 arguments, without --config, without --set]
snakebot tune step: [--by X, --config X, --config from $SNAKEBOT_CONFIG, --for X, --gait X, --help, --json,
  --law X, --set X, --set X..., --sim, --speed X, -h, 0 arguments, without --by, without --config,
  without --for, without --gait, without --law, without --set, without --speed]
snakebot zero: [--config X, --config from $SNAKEBOT_CONFIG, --help, --set X, --set X..., -h, 0 arguments,
  without --config, without --set]
