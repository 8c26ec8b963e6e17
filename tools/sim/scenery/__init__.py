"""What stands in the MuJoCo world besides the robot and the floor. docs/reference/scenes.md describes it."""
