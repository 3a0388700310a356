"""The launcher and `spawn`, which start one process."""

import os
import signal
import subprocess
import sys

import pytest

import proa.distributed as dist


def launch(folder, script, *options, arguments=()):
    (folder / "train.py").write_text(script)
    command = [sys.executable, "-m", "proa", "-m", "paddle.distributed.launch", *options]
    paths = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.Popen(
        [*command, "train.py", *arguments],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": paths},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_the_script_gets_its_arguments_and_its_output_is_shown_and_logged(tmp_path):
    script = """
import os, sys, paddle
print(paddle.__name__, os.environ["PADDLE_TRAINER_ID"], *sys.argv[1:])
print(paddle.distributed.ParallelEnv().current_endpoint, file=sys.stderr)
sys.exit(3)
"""
    with launch(tmp_path, script, "--log_dir=logs", arguments=["--gpus", "0,1"]) as job:
        output = job.communicate(timeout=60)[0]
    assert (job.returncode, output) == (3, "proa 0 --gpus 0,1\n127.0.0.1:6070\n")
    assert (tmp_path / "logs/workerlog.0").read_text() == output


@pytest.mark.parametrize("option", ["--gpus=0,1", "--nnodes=2"])
def test_several_processes_are_refused_before_any_starts(tmp_path, option):
    with launch(tmp_path, "print('started')", option) as job:
        output = job.communicate(timeout=60)[0]
    assert job.returncode == 1
    assert output.startswith("launch: ") and "but proa runs one" in output
    assert os.listdir(tmp_path) == ["train.py"]


def test_a_failed_script_is_started_again_if_asked(tmp_path):
    with launch(tmp_path, "print('x'); exit(2)", "--elastic_level=1", "--max_restart=2") as job:
        assert (job.communicate(timeout=60)[0], job.returncode) == ("x\n" * 3, 2)


def test_stopping_the_launcher_stops_the_script(tmp_path):
    script = "import os, time; print(os.getpid()); time.sleep(60)"
    with launch(tmp_path, script, "--elastic_level=1") as job:
        worker = int(job.stdout.readline())
        job.terminate()
        assert job.wait(30) == 128 + signal.SIGTERM
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_spawn_gives_the_result_or_the_traceback():
    assert dist.spawn(os.getenv, ["PADDLE_TRAINER_ID"]).return_queues[0].get() == "0"
    with pytest.raises(RuntimeError, match="invalid literal"):
        dist.spawn(int, ["x"], nprocs=1)
    with pytest.raises(NotImplementedError, match="2 processes"):
        dist.spawn(print, nprocs=2)
