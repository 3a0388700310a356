family: transfer
doc: Copies between devices. Only lowering makes them, so no program holds one.
dialect: proa
ops:
  - op: memcpy_h2d
    doc: A copy on the GPU of a tensor on the host.
    inputs: [x]
    outputs: [out]
    shape: SameAsInput
    gradient: none

  - op: memcpy_d2h
    doc: A copy on the host of a tensor on the GPU.
    inputs: [x]
    outputs: [out]
    shape: SameAsInput
    gradient: none
