"""Datasets and pretrained weights, from generated files and a server of the test's own."""

import functools
import gzip
import http.server
import io
import os
import pickle
import struct
import tarfile
import threading

import numpy as np
import pytest

import proa
from proa.dataset import common
from proa.utils import download
from proa.vision import datasets, models
from proa.vision.models import _pretrained

RANDOM = np.random.default_rng(0)
DIGITS = RANDOM.integers(0, 256, (3, 28, 28), np.uint8)
ROWS = RANDOM.integers(0, 256, (4, 3072), np.uint8)


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Gives the address and the MD5 of a file in tmp_path."""
    monkeypatch.setattr(common, "DATA_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(download, "WEIGHTS_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield lambda x: (f"http://127.0.0.1:{server.server_port}/{x.name}", common.md5file(x))
        server.shutdown()


def idx(path, array, shape=None):
    header = struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *(shape or array.shape))
    path.write_bytes(gzip.compress(header + array.tobytes()))
    return path


def archive(path, members):
    with tarfile.open(path, "w:gz") as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return path


def test_mnist_is_downloaded_once(tmp_path, served):
    images, labels = idx(tmp_path / "x.gz", DIGITS), idx(tmp_path / "y.gz", np.uint8([7, 0, 9]))

    class Local(datasets.MNIST):
        TEST_IMAGE_URL, TEST_IMAGE_MD5 = served(images)
        TEST_LABEL_URL, TEST_LABEL_MD5 = served(labels)

    for _ in range(2):
        digits = Local(mode="test", transform=lambda x: x / 2, backend="cv2")
        np.testing.assert_array_equal(digits[2][0], DIGITS[2] / np.float32(2), strict=True)
        assert [label.tolist() for _, label in digits] == [[7], [0], [9]]
        images.unlink(missing_ok=True)


def test_a_damaged_mnist_is_refused(tmp_path):
    labels = idx(tmp_path / "y.gz", np.uint8([7, 0, 9]))
    (tmp_path / "text").write_text("no gzip")
    for images, cause in [
        (idx(tmp_path / "huge.gz", DIGITS, [2**32 - 1] * 3), "2352 bytes for the shape"),
        (idx(tmp_path / "few.gz", DIGITS[:2]), "2 pictures, but 3 labels"),
        (idx(tmp_path / "flat.gz", DIGITS.ravel()), "rank 3"),
        (tmp_path / "text", "not a gzipped"),
    ]:
        with pytest.raises(ValueError, match=cause):
            datasets.MNIST(images, labels, download=False)
    with pytest.raises(AssertionError, match="download is off"):
        datasets.MNIST(download=False)


def test_cifar_takes_its_batches_in_order(tmp_path):
    members = {
        "c/data_batch_2": pickle.dumps({b"data": ROWS[2:], b"labels": [2, 3]}),
        "c/data_batch_1": pickle.dumps({"data": ROWS[:2], "labels": [0, 1]}, 2),
        "c/test": pickle.dumps({"data": ROWS[:1], "fine_labels": [99]}),
    }
    path = archive(tmp_path / "c.tar.gz", members)
    pictures = datasets.Cifar10(path, download=False, backend="cv2")
    assert [label for _, label in pictures] == [0, 1, 2, 3]
    assert pictures[3][0][5, 6].tolist() == ROWS[3, 5 * 32 + 6 :: 1024].tolist()
    assert datasets.Cifar100(path, "test", download=False, backend="cv2")[0][1] == 99


def test_cifar_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    path = archive(tmp_path / "c.tar.gz", {"test_batch": pickle.dumps(Trap())})
    with pytest.raises(ValueError, match="runs no code"):
        datasets.Cifar10(path, "test", download=False)
    assert not (tmp_path / "sprung").exists()


def test_a_download_stays_in_the_cache(tmp_path, served):
    url, md5 = served(idx(tmp_path / "x.gz", DIGITS))
    assert common.download(url, "a", md5, "b") == str(tmp_path / "cache/a/b")
    for folder, name in ("..", None), ("a", "../../b"), ("a", str(tmp_path / "b")):
        with pytest.raises(ValueError, match="outside"):
            common.download(url, folder, md5, name)


def test_folders_give_their_files_in_order(tmp_path):
    for name in "dog/b.PNG", "dog/a.jpg", "dog/notes.txt", "cat/old/c.png":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "cat/old/loop").symlink_to(tmp_path / "cat")
    pets = datasets.DatasetFolder(tmp_path, os.path.basename, transform=str.lower)
    assert (pets.classes, list(pets)) == (
        ["cat", "dog"],
        [("c.png", 0), ("a.jpg", 1), ("b.png", 1)],
    )
    notes = datasets.ImageFolder(
        tmp_path, os.path.basename, is_valid_file=lambda x: x.endswith("txt")
    )
    assert list(notes) == [["notes.txt"]]
    with pytest.raises(RuntimeError, match="no sample"):
        datasets.ImageFolder(tmp_path, extensions=[".gif"])


def test_pretrained_weights_are_set(tmp_path, served, monkeypatch):
    trained = models.squeezenet1_1(num_classes=2)
    proa.save(trained.state_dict(), str(tmp_path / "net.pdparams"))
    monkeypatch.setattr(
        _pretrained, "WEIGHTS", {"squeezenet1_1": served(tmp_path / "net.pdparams")}
    )
    fetched = models.squeezenet1_1(pretrained=True, num_classes=2)
    assert fetched._conv9.weight.tolist() == trained._conv9.weight.tolist()
    with pytest.raises(AssertionError, match="no weights"):
        models.squeezenet1_0(pretrained=True)
