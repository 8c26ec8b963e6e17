"""Reading the tables of numbers that users bring: waypoints and ground truth."""
