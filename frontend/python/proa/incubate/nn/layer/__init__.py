"""The fused layers, in the modules where Paddle has them."""
