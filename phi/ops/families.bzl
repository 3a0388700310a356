"""The op families."""

# Each has NAME.yaml, NAME.cc (shape rules) and NAME_gradients.cc here.
BASIC_FAMILIES = [
    "activation",
    "backward",
    "broadcast",
    "conv",
    "creation",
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
    "spectral",
    "unary",
]

# These have the same files, but few rules use them, so their math is in :task_math and not math.h.
TASK_FAMILIES = [
    "ctc",
    "deformable",
    "detection",
]

# The composite ops are written in terms of those, in composite/, and so are the blocks.
FAMILIES = BASIC_FAMILIES + TASK_FAMILIES + ["blocks", "composite"]
