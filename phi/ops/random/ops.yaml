family: random
doc: >-
  Random numbers. An op whose seed is 0 draws from the process's generator (phi/core/generator.h),
  anew on each run; any other seed gives the same numbers every time. No result depends on the
  number of threads.
dialect: pd_op
ops:
  - op: uniform
    doc: Floats spread evenly from min up to, but without, max.
    inputs:
      - {name: shape, kind: int_array}
      - {name: min, kind: scalar, literal: float64}
      - {name: max, kind: scalar, literal: float64}
    attributes:
      dtype: {type: dtype, default: float32}
      seed: {type: i32, default: 0}
    outputs: [out]
    traits: [effect, placed]
    gradient: none
    legacy: {op: uniform_random, inputs: {shape: {slot: ShapeTensor, list: ShapeTensorList}}}
    c_ops: {arguments: [shape, dtype, min, max, seed, place]}

  - op: gaussian
    doc: Floats from a normal distribution.
    inputs: [{name: shape, kind: int_array}]
    attributes:
      mean: {type: f64, default: 0, saved: f32}
      std: {type: f64, default: 1, saved: f32}
      seed: {type: i32, default: 0}
      dtype: {type: dtype, default: float32}
    outputs: [out]
    traits: [effect, placed]
    gradient: none
    legacy: {op: gaussian_random, inputs: {shape: {slot: ShapeTensor, list: ShapeTensorList}}}

  - op: truncated_gaussian_random
    doc: Floats from the part of a normal distribution that lies between the values a and b.
    attributes:
      shape: {type: "i64[]", saved: "i32[]"}
      mean: {type: f64, default: 0, saved: f32}
      std: {type: f64, default: 1, saved: f32}
      seed: {type: i32, default: 0}
      a: {type: f64, default: -2, saved: f32}
      b: {type: f64, default: 2, saved: f32}
      dtype: {type: dtype, default: float32}
    outputs: [out]
    traits: [effect, placed]
    gradient: none

  - op: randint
    doc: int32 or int64, spread evenly from low up to, but without, high.
    inputs: [{name: shape, kind: int_array}]
    attributes:
      low: {type: i64, default: 0, saved: i32}
      high: {type: i64, saved: i32}
      dtype: {type: dtype, default: int64}
    outputs: [out]
    traits: [effect, placed]
    gradient: none
    legacy: {op: randint, inputs: {shape: {slot: ShapeTensor, list: ShapeTensorList}}}
    c_ops: {arguments: [low, high, shape, dtype, place]}

  - op: randperm
    doc: The numbers below n, in any order.
    attributes:
      n: {type: i64, saved: i32}
      dtype: {type: dtype, default: int64}
    outputs: [out]
    traits: [effect, placed]
    gradient: none
    legacy: randperm
    python:
      in: [proa]
      doc: The integers from 0 up to, but without, n, in a random order.
      signature: n, dtype='int64', name=None
      torch_keywords: true

  - op: bernoulli
    doc: 1 with the probability in x, and otherwise 0, in x's dtype.
    inputs: [x]
    outputs: [out]
    traits: [effect]
    gradient: none
    legacy: bernoulli

  - op: poisson
    doc: A count from the Poisson distribution of each rate in x, in x's dtype.
    inputs: [x]
    outputs: [out]
    traits: [effect]
    shape: SameAsInput
    gradient: {reads: []}
    legacy: poisson
    python: {in: [proa]}

  - op: binomial
    doc: The int64 number of successes in count trials of probability prob. Both have one shape.
    inputs: [count, prob]
    outputs: [out]
    traits: [effect]
    gradient: none

  - op: standard_gamma
    doc: A number from the gamma distribution of each shape parameter in x, with scale 1.
    inputs: [x]
    outputs: [out]
    traits: [effect]
    shape: SameAsInput
    gradient: none
    python: {in: [proa]}

  - op: dirichlet
    doc: For each row of concentrations along the last axis, shares that sum to 1.
    inputs: [alpha]
    outputs: [out]
    traits: [effect]
    gradient: none
    legacy: dirichlet

  - op: multinomial
    doc: int64 indices along the last axis of x, of rank 1 or 2, drawn in proportion to its elements.
    inputs: [x, {name: num_samples, kind: scalar, literal: int32, decides_shape: true}]
    attributes: {replacement: {type: bool, default: false}}
    outputs: [out]
    traits: [effect]
    gradient: none
    legacy: multinomial
    python:
      doc: Indices along the last axis, drawn in proportion to its elements.
      signature: "x, num_samples: int = 1, replacement=False, name=None"
      torch_keywords: true

  - op: dropout
    doc: >
      Zeroes each element with probability p, and divides the rest by 1 - p if mode is
      upscale_in_train. With is_test it drops nothing, and multiplies by 1 - p if mode is
      downgrade_in_infer. mask is uint8, and 1 for what is kept. The seed is that of seed_tensor, or
      else the attribute if fix_seed.
    inputs:
      - x
      - {name: seed_tensor, optional: true}
      - &probability {name: p, kind: scalar, literal: float32}
    attributes:
      is_test: {type: bool, default: false}
      mode: {type: str, default: downgrade_in_infer}
      seed: {type: i32, default: 0}
      fix_seed: {type: bool, default: false}
    outputs: [out, {name: mask, optional: true}]
    traits: [effect]
    gradient: {reads: [mask]}
    legacy:
      op: dropout
      inputs: {seed_tensor: Seed, p: {attribute: dropout_prob}}
      attributes: {mode: dropout_implementation}
    c_ops: {returns: [out]}

  - op: shuffle_batch
    doc: >
      Permutes the rows of x, where every dim but the last counts rows; a vector's rows are its
      elements. Row i of out is row shuffle_idx[i] of x. A seed of one int64 decides the order, and
      seed_out is the seed for a next call. If it is absent or empty, the order comes from the
      process's generator and startup_seed.
    inputs: [x, {name: seed, optional: true}]
    attributes: {startup_seed: {type: i32, default: 0}}
    outputs: [out, shuffle_idx, seed_out]
    traits: [effect]
    gradient: {reads: [shuffle_idx]}

  - op: dropout_grad
    dialect: proa
    doc: What the dropout that gave this mask does, done to out_grad.
    inputs: [mask, out_grad, *probability]
    attributes:
      is_test: {type: bool, default: false}
      mode: {type: str, default: downgrade_in_infer}
    outputs: [x_grad]
    kernel_input: out_grad
    gradient: {reads: [mask]}
    decomposition: true

  - op: shuffle_batch_grad
    dialect: proa
    doc: Puts row i of out_grad at row shuffle_idx[i].
    inputs: [shuffle_idx, out_grad]
    outputs: [x_grad]
    kernel_input: out_grad
    decomposition: true
