"""The settings: their types, the files that hold them, and how those are laid over one another."""
