# The robot that train.py trains for, and that then runs the policy.
profile: planar
plugins: [ripple.py]
loop: {rate_hz: 50}
sim: {world: mujoco, belly: wheels}
