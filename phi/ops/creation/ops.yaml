family: creation
doc: Ops that make a tensor from numbers or from a shape.
dialect: pd_op
ops:
  - op: full
    doc: A tensor with one value throughout.
    attributes:
      shape: {type: "i64[]", saved: int_array}
      value: {type: scalar, saved: f64}
      dtype: {type: dtype, default: float32}
    outputs: [out]
    traits: [placed]
    gradient: none

  - op: full_int_array
    doc: A list of integers, as a tensor of rank 1.
    attributes:
      value: i64[]
      dtype: {type: dtype, default: int64}
    outputs: [out]
    traits: [placed]
    gradient: none

  - op: full_with_tensor
    doc: As full, with the value and the shape as inputs.
    inputs: [{name: value, kind: scalar, literal: float64}, {name: shape, kind: int_array}]
    attributes: {dtype: {type: dtype, default: float32}}
    outputs: [out]
    gradient: none

  - op: full_like
    doc: A tensor of x's shape with one value throughout, in x's dtype unless dtype is given.
    inputs: [x, {name: value, kind: scalar, literal: float64}]
    attributes: {dtype: {type: dtype, default: undefined}}
    outputs: [out]
    traits: [placed]
    gradient: none
    decomposition: true
    legacy: fill_any_like
    python:
      doc: A tensor of x's shape with `fill_value` throughout, in x's dtype unless one is given.
      signature: "x, fill_value: Operand, dtype: DTypeLike | None = None, name=None"
      call: {value: plain(fill_value), dtype: "x.dtype if dtype is None else to_dtype(dtype)"}
      torch_keywords: true

  - op: empty
    doc: A tensor to be filled later. It holds zeros, so that no result depends on old memory.
    inputs: [{name: shape, kind: int_array}]
    attributes: {dtype: {type: dtype, default: float32}}
    outputs: [out]
    traits: [composite, placed]
    legacy: {op: empty, inputs: {shape: {slot: ShapeTensor, list: ShapeTensorList}}}
    python:
      in: [proa]
      signature: "shape, dtype: DTypeLike | None = None, name=None"
      call: {dtype: to_dtype_or_default(dtype)}
      imports: [proa.framework.dtypes.to_dtype_or_default]
      spread: shape
      torch_keywords: true

  - op: assign_value
    doc: A tensor of the listed values, in row-major order.
    attributes:
      shape: {type: "i64[]", saved: "i32[]"}
      dtype: dtype
      values: scalar[]
    outputs: [out]
    traits: [placed]
    gradient: none
    c_ops: false

  - op: arange
    doc: start, start + step and so on, up to but without end.
    inputs:
      - {name: start, kind: scalar, literal: float64}
      - {name: end, kind: scalar, literal: float64}
      - {name: step, kind: scalar, literal: float64}
    attributes: {dtype: {type: dtype, default: int64}}
    outputs: [out]
    traits: [data_dependent, placed]
    gradient: none

  - op: linspace
    doc: number evenly spaced values from start to stop, with both.
    inputs:
      - {name: start, kind: scalar, literal: float64}
      - {name: stop, kind: scalar, literal: float64}
      - {name: number, kind: scalar, literal: int64, decides_shape: true}
    attributes: {dtype: {type: dtype, default: float32}}
    outputs: [out]
    traits: [composite, placed]
    legacy: {op: linspace, inputs: {start: Start, stop: Stop, number: Num}}

  - op: logspace
    doc: num powers of base, whose exponents are evenly spaced from start to stop.
    inputs:
      - {name: start, kind: scalar, literal: float64}
      - {name: stop, kind: scalar, literal: float64}
      - {name: num, kind: scalar, literal: int32, decides_shape: true}
      - {name: base, kind: scalar, literal: float64}
    attributes: {dtype: {type: dtype, default: float32}}
    outputs: [out]
    traits: [composite, placed]
    legacy: logspace

  - op: eye
    doc: A matrix with ones on its diagonal and zeros elsewhere. It is square if num_columns is -1.
    inputs:
      - {name: num_rows, kind: scalar, decides_shape: true}
      - {name: num_columns, kind: scalar, decides_shape: true}
    attributes: {dtype: {type: dtype, default: float32}}
    outputs: [out]
    traits: [placed]
    gradient: none
    legacy: eye

  - op: tril_indices
    doc: The rows and the columns that tril keeps of such a matrix, with shape [2, count].
    attributes:
      rows: i32
      cols: i32
      offset: {type: i32, default: 0}
      dtype: {type: dtype, default: int64}
    outputs: [out]
    traits: [placed]
    gradient: none
    legacy: {op: tril_indices, outputs: {out: out}}
    python:
      in: [proa]
      signature: "row: int, col: int | None, offset=0, dtype='int64'"
      call: {rows: checked_size(row), cols: checked_size(row if col is None else col)}

  - op: triu_indices
    doc: The rows and the columns that triu keeps of such a matrix, with shape [2, count].
    attributes:
      row: i32
      col: i32
      offset: {type: i32, default: 0}
      dtype: {type: dtype, default: int64}
    outputs: [out]
    traits: [placed]
    gradient: none
    legacy: {op: triu_indices, outputs: {out: out}}
    python:
      in: [proa]
      signature: "row: int, col: int | None = None, offset=0, dtype='int64'"
      call: {row: checked_size(row), col: checked_size(row if col is None else col)}

  - op: one_hot
    doc: float32 rows of num_classes elements, with 1 at each index in x and 0 elsewhere.
    inputs: [x, {name: num_classes, kind: scalar, literal: int32, decides_shape: true}]
    outputs: [out]
    gradient: none
    legacy: {op: one_hot_v2, inputs: {num_classes: {slot: depth_tensor, attribute: depth}}}

  - op: meshgrid
    doc: Vector i along axis i of a grid that has an axis for each.
    inputs: [{name: inputs, kind: tensors}]
    outputs: [{name: out, kind: tensors}]
    traits: [composite]
    legacy: {op: meshgrid, inputs: {inputs: X}}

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
    python:
      name: shape
      in: [proa]
      doc: The dims as int64, including those known only at run time.
      signature: input

  - op: check_shape
    doc: >
      Fails, when a program is bound, unless x has this shape, in which -1 - k is any size from k up.
      It stands for a check that a decomposed op made of its input. out is empty.
    dialect: proa
    inputs: [x, {name: shape, kind: int_array, decides_shape: true}]
    attributes: {input: str}
    outputs: [out]
    traits: [shape_only, effect]
    gradient: none

  - op: numel
    doc: The number of elements, as an int64 of rank 0.
    inputs: [x]
    outputs: [size]
    traits: [shape_only]
    gradient: none
    legacy: {op: size, inputs: {x: Input}, outputs: {size: Out}}
    python:
      doc: The number of elements, as a 0-D int64 tensor.

  - op: is_empty
    doc: Whether x has no elements, as a bool of rank 0.
    inputs: [x]
    outputs: [out]
    traits: [composite]
    legacy: is_empty
    python: true
