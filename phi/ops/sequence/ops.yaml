family: sequence
doc: >-
  Ops on batches of sequences that differ in length. A padded batch is [batch, steps, ...], with a
  vector of lengths. A packed batch, as in Paddle 1, has all the sequences end to end along axis 0,
  with int64 offsets (Paddle's LoD): sequence i is the rows from offsets[i] up to offsets[i + 1].
dialect: pd_op
ops:
  - op: viterbi_decode
    doc: >
      The likeliest tags of padded sequences, and their score. transition_params[i, j] is the score
      of tag j after tag i. With include_bos_eos_tag, its last row also scores the first tag, and
      the row before that the last tag. path is as wide as the longest sequence, and is padded with
      0.
    inputs: [potentials, transition_params, lengths]
    attributes: {include_bos_eos_tag: {type: bool, default: true}}
    outputs: [scores, path]
    traits: [data_dependent]
    gradient: none
    legacy:
      op: viterbi_decode
      inputs: {potentials: Input, transition_params: Transition, lengths: Length}

  - op: crf_decoding
    doc: >
      The likeliest tags of padded sequences, padded with 0; or, given label, 1 where they equal it.
      Row 0 of transition scores the first tag, row 1 the last, and the other rows each tag after
      another.
    inputs: [emission, transition, {name: label, optional: true}, {name: length, optional: true}]
    outputs: [viterbi_path]
    gradient: none
    legacy: crf_decoding

  - op: sequence_mask
    doc: >
      For each length in x, a row of max_len that starts with that many ones and ends with zeros. A
      negative max_len stands for the greatest length.
    inputs: [x, {name: max_len, kind: scalar, literal: int32, decides_shape: true}]
    attributes: {out_dtype: {type: dtype, default: int64}}
    outputs: [y]
    traits: [data_dependent]
    gradient: none
    legacy: {op: sequence_mask, inputs: {max_len: {slot: MaxLenTensor, attribute: maxlen}}}
    python:
      in: [nn.functional]
      doc: >
        For each length in x, a row of `maxlen` that starts with that many ones and ends with zeros.
        By default `maxlen` is the greatest length.
      signature: "x, maxlen: int | Tensor | None = None, dtype: DTypeLike = 'int64', name=None"
      call: {max_len: -1 if maxlen is None else maxlen, out_dtype: to_dtype(dtype)}

  - op: gather_tree
    doc: >
      The whole sequences that a beam search ends with, given the token that each beam chose and the
      beam that it came from, as [steps, batch, beams].
    inputs: [ids, parents]
    outputs: [out]
    gradient: none
    legacy: gather_tree
    python: {in: [nn.functional], signature: "ids, parents"}

  - op: sequence_pad
    dialect: proa
    doc: >
      A packed batch as a padded one, of padded_length steps, or of the greatest length if that is
      -1. pad_value is one element, or one row.
    inputs: [x, offsets, pad_value]
    attributes: {padded_length: {type: i32, default: -1}}
    outputs: [out, length]
    traits: [data_dependent]
    gradient: {reads: []}

  - op: sequence_unpad
    dialect: proa
    doc: A padded batch as a packed one. A step that has no axes becomes a row of one element.
    inputs: [x, length]
    outputs: [out, offsets]
    traits: [data_dependent]
    gradient: {reads: []}

  - op: sequence_pool
    dialect: proa
    doc: >
      One row for each sequence of a packed batch: its SUM, AVERAGE, MAX, FIRST or LAST; or SQRT,
      the sum over the root of the length. An empty sequence gives pad_value.
    inputs: [x, offsets]
    attributes:
      pooltype: {type: str, default: AVERAGE}
      pad_value: {type: f32, default: 0}
    outputs: [out]
    gradient: {reads: []}

  - op: sequence_lstm
    dialect: proa
    doc: >
      Paddle 1's lstm, over a packed batch that has been projected to [rows, 4 * hidden]. The gates
      are candidate, input, forget and output. weight is [hidden, 4 * hidden]. With use_peepholes,
      bias goes on with the cell's weights in the last three gates. An activation is sigmoid, tanh,
      relu or identity.
    inputs: [x, offsets, weight, bias, {name: h0, optional: true}, {name: c0, optional: true}]
    attributes:
      use_peepholes: {type: bool, default: true}
      is_reverse: {type: bool, default: false}
      gate_activation: {type: str, default: sigmoid}
      cell_activation: {type: str, default: tanh}
      candidate_activation: {type: str, default: tanh}
    outputs: [hidden, cell]
    gradient: {reads: []}

  - op: sequence_gru
    dialect: proa
    doc: >
      Paddle 1's gru, over a packed batch that has been projected to [rows, 3 * hidden]. The gates
      are update, reset and candidate, and reset scales the state before its product. The elements
      of weight are a [hidden, 2 * hidden] for the first two, and then a [hidden, hidden]. update is
      the candidate's share of the new state, or with origin_mode the old state's.
    inputs: [x, offsets, weight, {name: bias, optional: true}, {name: h0, optional: true}]
    attributes:
      is_reverse: {type: bool, default: false}
      origin_mode: {type: bool, default: false}
      gate_activation: {type: str, default: sigmoid}
      activation: {type: str, default: tanh}
    outputs: [hidden]
    gradient: {reads: []}

  - op: sequence_ctc_align
    dialect: proa
    doc: >
      A packed batch of tokens, without repeats if merge_repeated, and then without blanks. As in
      Paddle, out is a single -1 if no token is left.
    inputs: [x, offsets]
    attributes:
      blank: {type: i32, default: 0}
      merge_repeated: {type: bool, default: true}
    outputs: [out, out_offsets]
    traits: [data_dependent]
    gradient: none
