"""Dropout on a branch, as it joins the trunk."""

from proa.incubate.nn.functional.fused import fused_dropout_add
from proa.nn.layer._function import FunctionLayer


class FusedDropoutAdd(FunctionLayer, of=fused_dropout_add, inputs=2): ...
