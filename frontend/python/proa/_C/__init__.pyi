from proa._C import eager as eager
from proa._C import files as files
from proa._C import graph as graph
from proa._C import inference as inference
from proa._C import ops as ops
from proa._C import random as random
from proa._C.eager import *  # noqa: F403
