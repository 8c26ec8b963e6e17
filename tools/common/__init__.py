"""What several of the tools share: writing a result, warning, and naming a missing extra."""
