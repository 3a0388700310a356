doc: The host's own ops.
dialect: host
ops:
  - op: difference
    doc: Each element along the last axis, less the one that is lag places before it.
    inputs: [x]
    attributes:
      lag: {type: i32, default: 1}
      rises_only: {type: bool, default: false}
    outputs: [out]
