"""The parts of the gait `compliant`, which feels its way. docs/reference/compliant.md explains them."""
