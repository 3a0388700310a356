family: special
doc: Special functions, such as Bessel's and the gamma function's kin.
dialect: pd_op
ops: []
