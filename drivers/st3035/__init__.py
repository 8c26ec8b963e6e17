"""The Feetech STS bus: its frames, its registers, and the chain of servos that the loop drives."""
