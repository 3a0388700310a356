"""The op families."""

# Each has NAME.yaml, NAME.cc (shape rules) and NAME_gradients.cc here.
BASIC_FAMILIES = [
    "activation",
    "backward",
    "broadcast",
    "conv",
    "creation",
    "ctc",
    "deformable",
    "detection",
    "elementwise",
    "fused",
    "indexing",
    "linalg",
    "loss",
    "manipulation",
    "norm",
    "optimizer",
    "random",
    "recurrent",
    "reduce",
    "resample",
    "selection",
    "sequence",
    "spectral",
    "unary",
]

# The composite ops are written in terms of those, in composite/, and so are the blocks.
FAMILIES = BASIC_FAMILIES + ["blocks", "composite"]
