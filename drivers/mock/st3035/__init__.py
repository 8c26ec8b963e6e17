"""Mock ST3035 servos, from the bytes on the wire down to the torque at the shaft."""
