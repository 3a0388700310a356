"""Distances between vectors."""

from proa.nn import functional as F
from proa.nn.layer._function import FunctionLayer

__all__ = ["CosineSimilarity", "PairwiseDistance"]


class CosineSimilarity(FunctionLayer, of=F.cosine_similarity, inputs=2, private=True): ...


class PairwiseDistance(FunctionLayer, of=F.pairwise_distance, inputs=2, shown="p"): ...
