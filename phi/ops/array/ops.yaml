family: array
doc: >-
  Tensor arrays: lists whose length, and whose elements' shapes, are known only in a run. An array
  is one float64 vector that holds its elements' bytes and shapes, so branches and loops carry it as
  they do any tensor; only these ops can read it. An index is an integer, and a negative one counts
  from the end. Importers make these ops of Paddle's. They cannot be differentiated. Beside them is
  print, the other op that is about a program's run and not its arithmetic.
dialect: proa
ops:
  - op: array_create
    doc: An array with no elements.
    outputs: [out]
    gradient: none

  - op: array_length
    doc: The number of elements, as an int64 of shape [1].
    inputs: [array]
    outputs: [out]
    gradient: none

  - op: array_is_full
    doc: Whether the array must grow before x is stored at index.
    inputs: [array, x, {name: index, kind: scalar, literal: int64}]
    outputs: [out]
    gradient: none

  - op: array_grow
    doc: The same elements, with twice the room that storing x at index needs.
    inputs: [array, x, {name: index, kind: scalar, literal: int64}]
    outputs: [out]
    traits: [data_dependent]
    gradient: {reads: []}

  - op: array_store
    doc: >
      The array, which must have the room, with x at index. An index past the end lengthens it, and
      the elements between are unwritten.
    inputs: [array, x, {name: index, kind: scalar, literal: int64}]
    outputs: [out]
    traits: [in_place]
    gradient: {reads: []}

  - op: array_erase
    doc: The array without the element at index.
    inputs: [array, {name: index, kind: scalar, literal: int64}]
    outputs: [out]
    traits: [in_place]
    gradient: {reads: []}

  - op: array_slice
    doc: The array of the elements from start to end, clamped as in Python.
    inputs:
      - array
      - {name: start, kind: scalar, literal: int64}
      - {name: end, kind: scalar, literal: int64}
    outputs: [out]
    traits: [data_dependent]
    gradient: {reads: []}

  - op: array_fill
    doc: An array of the same dtypes and shapes, with one value throughout.
    inputs: [array]
    attributes: {value: {type: scalar, default: 0}}
    outputs: [out]
    gradient: none

  - op: array_read
    doc: >
      The element at index. It must be of dtype and, if ranked, have this shape, in which -1 is any
      size.
    inputs: [array, {name: index, kind: scalar, literal: int64}]
    attributes:
      dtype: {type: dtype, default: float32}
      ranked: {type: bool, default: false}
      shape: {type: "i64[]", default: []}
    outputs: [out]
    traits: [data_dependent]
    gradient: {reads: []}

  - op: array_to_tensor
    doc: >
      The concat of the elements, or their stack if use_stack. Each must be as array_read says.
      out_index has the int32 size of each along axis, or 1 where there is no such axis.
    inputs: [array]
    attributes:
      dtype: {type: dtype, default: float32}
      ranked: {type: bool, default: false}
      shape: {type: "i64[]", default: []}
      axis: {type: i32, default: 0}
      use_stack: {type: bool, default: false}
    outputs: [out, out_index]
    traits: [data_dependent]
    gradient: {reads: []}

  - op: print
    doc: >
      x, which it also writes to the standard output: in its first `first_n` runs if that is
      positive, and up to `summarize` elements unless that is negative. `print_phase` is FORWARD,
      BACKWARD for x's gradient, or BOTH.
    dialect: pd_op
    inputs: [x]
    attributes:
      first_n: {type: i32, default: -1}
      message: {type: str, default: ""}
      summarize: {type: i32, default: 20}
      print_tensor_name: {type: bool, default: true}
      print_tensor_type: {type: bool, default: true}
      print_tensor_shape: {type: bool, default: true}
      print_tensor_layout: {type: bool, default: true}
      print_tensor_lod: {type: bool, default: true}
      print_phase: {type: str, default: BOTH}
      is_forward: {type: bool, default: true}
    outputs: [out]
    traits: [effect]
    gradient: {reads: []}
