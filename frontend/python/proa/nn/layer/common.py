"""Paddle files `Linear`, `Embedding`, `Dropout` and their kin here. This finds all the layers."""
