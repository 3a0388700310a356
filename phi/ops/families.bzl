"""The op families. Each has NAME.yaml and NAME.cc here."""

FAMILIES = [
    "activation",
    "conv",
    "creation",
    "elementwise",
    "fused",
    "indexing",
    "linalg",
    "manipulation",
    "norm",
    "recurrent",
    "reduce",
    "resample",
]
