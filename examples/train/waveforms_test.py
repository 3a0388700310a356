import numpy as np
import waveforms

import proa as paddle
from proa import inference


def test_the_network_learns_and_its_export_agrees(tmp_path):
    paddle.seed(0)
    net, held_out = waveforms.network(), waveforms.Waveforms(500, seed=1)
    assert waveforms.accuracy(net, held_out) < 0.5

    batches = paddle.io.DataLoader(waveforms.Waveforms(2048, seed=0), batch_size=64, shuffle=True)
    assert len(list(waveforms.train(net, batches, epochs=5))) == 5 * len(batches)
    assert waveforms.accuracy(net, held_out) > 0.9

    waveforms.export(net, tmp_path)
    (logits,) = inference.create_predictor(inference.Config(tmp_path)).run([held_out.signals])
    np.testing.assert_allclose(logits, net(paddle.to_tensor(held_out.signals)).numpy(), atol=1e-4)
