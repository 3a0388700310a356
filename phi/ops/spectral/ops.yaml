family: spectral
doc: >-
  Frames and Fourier transforms, in single or double precision. A transform's normalization names
  the direction that is divided by the size: forward, backward, or ortho for both by its root.
dialect: pd_op
ops:
  - op: frame
    doc: >
      Windows of a signal, hop_length apart. With axis -1, [..., time] gives [..., frame_length,
      frames]; with axis 0, [time, ...] gives [frames, frame_length, ...].
    inputs: [x]
    attributes:
      frame_length: i32
      hop_length: i32
      axis: {type: i32, default: -1}
    outputs: [out]
    gradient: {reads: []}
    legacy: frame

  - op: overlap_add
    doc: Adds up windows, laid out as frame gives them, into one signal.
    inputs: [x]
    attributes:
      hop_length: i32
      axis: {type: i32, default: -1}
    outputs: [out]
    gradient: {reads: []}
    legacy: overlap_add

  - op: fft_c2c
    doc: The discrete Fourier transform over axes, or its inverse unless forward.
    inputs: [x]
    attributes:
      axes: i64[]
      normalization: {type: str, default: backward}
      forward: {type: bool, default: true}
    outputs: [out]
    gradient: {reads: []}
    legacy: fft_c2c

  - op: fft_r2c
    doc: fft_c2c of a real x. If onesided, the last of axes keeps only n / 2 + 1 of its n elements.
    inputs: [x]
    attributes:
      axes: i64[]
      normalization: {type: str, default: backward}
      forward: {type: bool, default: true}
      onesided: {type: bool, default: true}
    outputs: [out]
    gradient: {reads: []}
    legacy: fft_r2c

  - op: fft_c2r
    doc: >
      fft_c2c of the Hermitian spectrum whose first half, along the last of axes, is x. That axis gets
      last_dim_size elements, or 2 * (n - 1) if that is 0; x is cut or padded with zeros to suit.
    inputs: [x]
    attributes:
      axes: i64[]
      normalization: {type: str, default: backward}
      forward: {type: bool, default: false}
      last_dim_size: {type: i64, default: 0}
    outputs: [out]
    gradient: {reads: []}
    legacy: fft_c2r

  - op: stft
    doc: >
      The transform of each frame of a real [batch, time] signal, times a window of n_fft elements, as
      [batch, bins, frames]. It pads nothing.
    inputs: [x, window]
    attributes:
      n_fft: i32
      hop_length: i32
      normalized: {type: bool, default: false}
      onesided: {type: bool, default: true}
    outputs: [out]
    decomposition: true
    legacy: stft
