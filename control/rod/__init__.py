"""A Cosserat rod with Legendre strains, its energy-shaping controller, and the neck that is shaped by it.

After Caasenbrood, Pogromsky and Nijmeijer, "Energy-based Control for Soft Manipulators using Cosserat-beam
Models" (ICINCO 2021). docs/reference/papers.md maps the equations and gives each departure.
"""
