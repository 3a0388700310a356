family: amp
doc: Loss scaling, for training in float16.
dialect: pd_op
ops:
  - op: check_finite_and_unscale
    doc: Divides each gradient by scale, and tells whether any has an infinity or a NaN.
    inputs: [{name: x, kind: tensors}, scale]
    outputs: [{name: out, kind: tensors, overwrites: x}, found_infinite]
    traits: [composite]
    amp: [keep]
