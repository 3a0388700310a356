"""What a save does to the file that it is given, and to the process that it runs in."""

import errno
import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import proa

# Each writes m.pdiparams, so that the tests can treat them alike.
SAVES = {
    "pickle": "proa.save(net.state_dict(), 'm.pdiparams')",
    "safetensors": "proa.save(net.state_dict(), 'm.pdiparams', safetensors=True)",
    "model": "proa.jit.save(net, 'm', [proa.static.InputSpec([1, net.weight.shape[0]])])",
}
each_save = pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
NET = proa.nn.Linear(200, 200)


@pytest.fixture
def file(tmp_path, monkeypatch):
    path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, path)))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "m.pdiparams"


def run(save):
    eval(save, {"proa": proa, "net": NET})


def run_apart(script):
    command = [sys.executable, "-c", f"import proa, resource, signal\n{script}"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


@each_save
def test_links_and_permissions_stay(file, save):
    file.symlink_to("real")
    run(save)
    file.chmod(0o604)
    run(save)
    assert file.is_symlink()
    assert stat.S_IMODE(file.stat().st_mode) == 0o604


@each_save
def test_a_pipe_gets_what_a_file_would(file, save):
    run(save)
    expected = file.read_bytes()
    file.unlink()
    os.mkfifo(file)
    with ThreadPoolExecutor() as pool:
        found = pool.submit(file.read_bytes)
        run(save)
    assert found.result() == expected
    assert file.is_fifo()


def test_a_checkpoint_can_be_loaded_from_a_pipe(file):
    os.mkfifo(file)
    with ThreadPoolExecutor() as pool:
        pool.submit(run, SAVES["pickle"])
        assert proa.load(file)["weight"].tolist() == NET.weight.tolist()


@each_save
def test_a_full_disk_is_an_os_error(file, save):
    file.symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space") as caught:
        run(save)
    assert caught.value.errno == errno.ENOSPC
    assert os.listdir() == [file.name]


def test_weights_are_not_replaced_if_their_program_cannot_be(file):
    file.write_bytes(b"old")
    os.mkdir("m.json")
    with pytest.raises(IsADirectoryError, match=r"m\.json"):
        run(SAVES["model"])
    assert file.read_bytes() == b"old"


@each_save
@pytest.mark.parametrize("action", ["SIG_IGN", "SIG_DFL"])
def test_a_save_that_fails_or_is_killed_leaves_only_the_old_files(file, save, action):
    run(save)
    before = contents(file.parent)
    result = run_apart(f"""
net = proa.nn.Linear(300, 300)
signal.signal(signal.SIGXFSZ, signal.{action})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
{save}
""")
    if action == "SIG_DFL":
        assert result.returncode == -signal.SIGXFSZ
        run(save)  # Where a draft must have a name, the next save removes it.
    else:
        assert f"OSError: [Errno {errno.EFBIG}]" in result.stderr
    assert contents(file.parent) == before


@pytest.mark.parametrize(
    "save", [*SAVES.values(), "proa.save({'model': net.state_dict(), 'epoch': 1}, 'm', 3)"]
)
def test_a_save_needs_no_copy_of_the_weights(file, save):
    result = run_apart(f"""
def peak():
    return int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) // 1024

net = proa.nn.Linear(2, 2)
{save}
net = proa.nn.Linear(4096, 2048, proa.nn.initializer.Constant(1))
open('/proc/self/clear_refs', 'w').write('5')  # Forgets the peak so far.
before = peak()
{save}
print(peak() - before)
""")
    assert int(result.stdout) < 8, "megabytes, for weights of 32"
