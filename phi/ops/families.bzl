"""The op families. Each is a folder here, and everything else that lists them is generated."""

FAMILIES = [
    "activation",
    "array",
    "compare",
    "complex",
    "conv",
    "creation",
    "detection",
    "elementwise",
    "factorization",
    "fused",
    "indexing",
    "linalg",
    "loss",
    "manipulation",
    "norm",
    "optimizer",
    "pool",
    "quantization",
    "random",
    "recurrent",
    "reduce",
    "resize",
    "scan",
    "sequence",
    "sort",
    "special",
    "spectral",
    "transformer",
]

YAMLS = ["//phi/ops:%s/ops.yaml" % family for family in FAMILIES]
