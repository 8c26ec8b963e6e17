"""The snakebot command, the simulated worlds and the analysis of logs."""
