"""Fighters at long range: their tactics as steps, when they shoot, and keeping clear."""
