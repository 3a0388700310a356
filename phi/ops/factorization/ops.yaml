family: factorization
doc: Matrix factorizations, and the solves that rest on them.
dialect: pd_op
ops: []
