"""Views of a tensor's memory, the members that toolkits load weights with, and the devices."""

import hashlib

import numpy as np
import pytest

import proa


def test_as_strided_is_a_view_whose_gradient_counts_each_use():
    x = proa.arange(6.0).requires_grad_()
    windows = x.as_strided([2, 3], [1, 1], 4)
    assert windows.tolist() == [[1, 2, 3], [2, 3, 4]]
    windows.sum().backward()
    assert x.grad.tolist() == [0, 1, 2, 2, 1, 0]
    y = proa.zeros([3])
    y.as_strided([2], [2]).fill_(7)
    assert y.tolist() == [7, 0, 7]


@pytest.mark.parametrize(
    "arguments",
    [
        ([7], [1]),
        ([2], [6]),
        ([2], [-1], 8),
        ([1], [1], 24),
        ([1], [1], 2),
        ([3], [2**62]),
        ([2], []),
    ],
)
def test_as_strided_stays_inside_the_memory(arguments):
    with pytest.raises(ValueError, match="does not fit"):
        proa.arange(6.0).as_strided(*arguments)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "float64"])
def test_a_view_as_another_dtype(dtype):
    array = np.arange(12, dtype="float32").reshape(3, 4)
    np.testing.assert_array_equal(proa.to_tensor(array)[1:].view(dtype), array[1:].view(dtype))
    with pytest.raises(ValueError, match="last axis"):
        proa.ones([2, 3]).view(dtype="float64")


def test_set_and_resize():
    source, x = proa.arange(6.0), proa.ones([1])
    x.set_(source, [2], [2], 4).fill_(9)
    assert source.tolist() == [0, 9, 2, 9, 4, 5]
    assert x.set_().shape == [0]
    assert source[2:].resize_([1, 2]).tolist() == [[2, 9]]
    assert proa.ones([2]).resize_([2, 2]).tolist() == [[1, 1], [0, 0]]


def test_a_mapped_file_is_read_and_not_written(tmp_path):
    path = tmp_path / "weights"
    np.arange(4, dtype="float32").tofile(path)
    part = proa.MmapStorage(path, 16).get_slice("float32", 4, 6)
    assert part.add_(1).tolist() == [2, 3]
    assert np.fromfile(path, "float32").tolist() == [0, 1, 2, 3]


def test_a_parameter_is_freed_and_then_given_other_memory():
    weight, loaded = proa.create_parameter([2], "float32"), proa.ones([2])
    weight._clear_data()
    assert not weight._is_initialized()
    weight.value().get_tensor()._share_data_with(loaded.get_tensor())
    assert weight._is_initialized() and weight._is_shared_buffer_with(loaded)
    (weight * 3).sum().backward()
    assert weight._grad_ivar().tolist() == [3, 3]
    weight.get_tensor().set(np.array([4, 5], "float32"), proa.CPUPlace())
    assert loaded.tolist() == [4, 5]
    assert weight._md5sum() == hashlib.md5(loaded.numpy().tobytes()).hexdigest()
    copy = weight._copy_to(proa.CPUPlace(), True)
    assert copy.stop_gradient and not copy._is_shared_buffer_with(weight)


def test_the_forms_of_the_constructor():
    array = np.arange(3.0)
    shared = proa.Tensor(array, zero_copy=True, place=proa.CPUPlace(), name="a")
    copied = proa.Tensor(array, proa.CPUPlace(), True, False, "b", False)
    array[0] = 5
    assert (shared.name, shared[0].item(), copied.name, copied[0].item()) == ("a", 5, "b", 0)
    assert copied.persistable and not copied.stop_gradient
    assert proa.Tensor(data=[1, 2], device="cpu").dtype == proa.float32
    assert proa.Tensor(2, 3, device="cpu").shape == proa.LongTensor(2, 3).shape == [2, 3]
    assert isinstance(proa.LongTensor([1.5]), proa.LongTensor)
    assert not proa.tensor([1.0], requires_grad=True).stop_gradient


def test_dtypes_and_places_that_only_have_names():
    with pytest.raises(NotImplementedError, match="float8_e5m2"):
        proa.ones([1]).cast(proa.float8_e5m2)
    with pytest.raises(NotImplementedError, match="XPUPlace"):
        proa.XPUPlace(0)


@pytest.mark.skipif(proa.is_compiled_with_cuda(), reason="of a build without GPUs")
def test_what_a_build_without_gpus_says_of_them():
    cuda = proa.device.cuda
    assert (cuda.device_count(), proa.get_cuda_rng_state(), proa.get_cudnn_version()) == (
        0,
        [],
        None,
    )
    cuda.empty_cache()
    for function in (cuda.max_memory_allocated, cuda.get_device_name, cuda.synchronize):
        with pytest.raises(ValueError, match="no GPU"):
            function()
    with pytest.raises(TypeError, match="for a GPU"):
        proa.device.Stream()


def test_only_zeros_and_ones_can_be_viewed_as_bools():
    assert proa.to_tensor([0, 1], "uint8").view("bool").tolist() == [False, True]
    with pytest.raises(ValueError, match="other than 0 and 1"):
        proa.to_tensor([0, 2], "uint8").view("bool")
