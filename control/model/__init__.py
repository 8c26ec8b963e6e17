"""How a planar snake moves: its chain of links, its ground, its dynamics and its wave."""
