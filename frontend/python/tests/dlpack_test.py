"""When `from_dlpack` shares memory."""

import numpy as np
import pytest

import proa


@pytest.mark.parametrize("copy", [None, False, True])
@pytest.mark.parametrize("wrap", [np.asarray, np.ndarray.__dlpack__, proa.from_dlpack])
def test_copy_decides_whether_a_write_is_seen(wrap, copy):
    array = np.zeros((2, 4), np.float32)[:, ::2]
    x = proa.from_dlpack(wrap(array), device="cpu", copy=copy)
    array[1, 1] = 5
    assert x.tolist() == [[0, 0], [0, 0 if copy else 5]]


def test_read_only_memory_is_copied_unless_that_is_forbidden():
    array = np.frombuffer(bytes([1, 2]), np.uint8)
    assert proa.from_dlpack(array).tolist() == [1, 2]
    with pytest.raises(BufferError, match="read-only"):
        proa.from_dlpack(array, copy=False)


def test_an_unknown_device_is_refused():
    with pytest.raises(ValueError, match="npu"):
        proa.from_dlpack(np.zeros(1), device="npu")
