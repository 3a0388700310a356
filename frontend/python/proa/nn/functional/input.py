"""Paddle files `embedding` and `one_hot` here. This finds all of `nn.functional`."""
