"""What a camera measures: printed tags, where they are, and the lens that they are seen through."""
