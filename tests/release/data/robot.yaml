# An owner's file, in each form that the settings' reference allows.
format: 1
profile: orthogonal
plugins: [wiggle.py]
bus: {port: no-such-port}
imu: {model: mpu6050, address: 0x68}
loop.rate_hz: 20
gaits:
  serpentine: {amplitude_deg: 40}
  wiggle: {amplitude_deg: 30}
