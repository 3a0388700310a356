doc: Ops that make a tensor from numbers or from a shape.
dialect: pd_op
ops:
  - op: full
    doc: A tensor with one value throughout.
    attributes:
      shape: i64[]
      value: scalar
      dtype: {type: dtype, default: float32}
    outputs: [out]
    gradient: none

  - op: full_int_array
    doc: A list of integers, as a tensor of rank 1.
    attributes:
      value: i64[]
      dtype: {type: dtype, default: int64}
    outputs: [out]
    gradient: none

  - op: full_with_tensor
    doc: As full, with the value and the shape as inputs.
    inputs: [{name: value, kind: scalar, literal: float64}, {name: shape, kind: int_array}]
    attributes: {dtype: {type: dtype, default: float32}}
    outputs: [out]
    gradient: none

  - op: assign_value
    doc: A tensor of the listed values, in row-major order.
    attributes:
      shape: i64[]
      dtype: dtype
      values: scalar[]
    outputs: [out]
    gradient: none

  - op: shape
    doc: The dims of the input, as int32.
    inputs: [input]
    outputs: [out]
    traits: [shape_only]
    gradient: none
    legacy: shape

  - op: shape64
    doc: The dims of the input, as int64.
    inputs: [input]
    outputs: [out]
    traits: [shape_only]
    gradient: none

  - op: one_hot
    doc: float32 rows of num_classes elements, with 1 at each index in x and 0 elsewhere.
    inputs: [x, {name: num_classes, kind: scalar, literal: int32, decides_shape: true}]
    outputs: [out]
    gradient: none
    legacy: {op: one_hot_v2, inputs: {num_classes: {slot: depth_tensor, attribute: depth}}}
