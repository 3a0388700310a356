family: recurrent
doc: Recurrent layers.
dialect: pd_op
ops:
  - op: rnn
    doc: >
      Stacked LSTM, GRU, RNN_TANH or RNN_RELU layers over x of [time, batch, features]. weight_list
      holds the input and hidden weights of each layer and direction, and then their biases.
    inputs:
      - x
      - {name: pre_state, kind: tensors}
      - {name: weight_list, kind: tensors}
      - {name: sequence_length, optional: true}
      - {name: dropout_state_in, optional: true}
    attributes:
      dropout_prob: {type: f32, default: 0}
      is_bidirec: {type: bool, default: false}
      input_size: {type: i32, default: 10}
      hidden_size: {type: i32, default: 100}
      num_layers: {type: i32, default: 1}
      mode: {type: str, default: RNN_TANH}
      seed: {type: i32, default: 0}
      is_test: {type: bool, default: false}
    outputs:
      - out
      - {name: dropout_state_out, optional: true}
      - {name: state, kind: tensors}
      - {name: reserve, optional: true}
    gradient: {reads: [x, pre_state, weight_list, sequence_length]}
    decomposition: true
    legacy: {op: rnn, inputs: {x: Input}, outputs: {dropout_state_out: DropoutState}}
    c_ops: {returns: [out, dropout_state_out, state]}

  - op: rnn_grad
    dialect: proa
    doc: >
      The gradients of rnn without dropout, which it runs again. Only its decomposition needs to
      know the number of steps.
    inputs:
      - x
      - {name: pre_state, kind: tensors}
      - {name: weight_list, kind: tensors}
      - {name: sequence_length, optional: true}
      - out_grad
      - {name: state_grad, kind: tensors}
    attributes:
      is_bidirec: {type: bool, default: false}
      hidden_size: i32
      num_layers: {type: i32, default: 1}
      mode: str
    outputs:
      - x_grad
      - {name: pre_state_grad, kind: tensors}
      - {name: weight_list_grad, kind: tensors}
    traits: [composite]
    shape: LikeLeadingInputs
