"""Paddle files `linear`, `dropout`, `pad` and their kin here. This finds all of `nn.functional`."""
