"""Runs the program as a user would."""

import itertools
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

PROA = Path("tools/proa/proa").absolute()
WEIGHT = np.arange(-10, 14, dtype="float32").reshape(3, 8) / 4
X = np.array([[1, 2, 3], [-1, 0, 1]], "float32")
B = np.linspace(-1, 1, 8, dtype="float32")
Y = np.maximum(X @ WEIGHT + B, 0)
INPUTS = ["--input", "x=x.npy", "--input", "b=b.npy"]

MODEL = """
%x = data(name="x") : f32[?,3]
%b = data(name="b") : f32[8]
%w = parameter(name="w") : f32[3,8]
%product = matmul(%x, %w)
%unused = tanh(%product)
%sum = add(%product, %b)
%y = relu(%sum)
%best = argmax(%y, 1)
fetch(%y, name="y")
fetch(%best, name="best")
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.pir").write_text(MODEL)
    description = bytes([8, 5, 16, 3, 16, 8])  # float32, [3,8]
    header = bytes(16) + len(description).to_bytes(4, "little") + description
    Path("net.pdiparams").write_bytes(header + WEIGHT.tobytes())
    np.save("x.npy", X)
    np.save("b.npy", B)


def proa(*arguments, **options):
    done = subprocess.run(
        [PROA, *arguments], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stderr
    return done


def refusal(*arguments):
    done = subprocess.run([PROA, *arguments], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(r"proa: .+\n", done.stderr)
    return done.stderr


@pytest.mark.parametrize("level", "012")
def test_run_writes_and_prints_each_output(level):
    done = proa("run", *INPUTS, "net.pir", "--output-dir", "new/out", "--opt-level", level)
    assert sorted(os.listdir("new/out")) == ["0.npy", "1.npy"]
    np.testing.assert_allclose(np.load("new/out/0.npy"), Y, atol=1e-5)
    np.testing.assert_array_equal(np.load("new/out/1.npy"), Y.argmax(1))
    assert [" ".join(line.split()) for line in done.stdout.splitlines()] == [
        f"y float32 [2,8] min 0, max {Y.max():g}, mean {Y.mean():g}",
        "best int64 [2] [7, 7]",
    ]
    assert done.stderr == ""


def test_run_counts_nans():
    Path("same.pir").write_text('%x = data(name="x") : f64[?]\nfetch(%x, name="x")')
    np.save("x.npy", [np.nan, *range(11)])
    assert "min 0, max 10, mean 5, 1 NaN" in proa("run", "same.pir", "--input", "x=x.npy").stdout


def test_bf16_says_that_it_runs_in_float32():
    run = ["run", ".", *INPUTS, "--precision", "bf16"]
    assert "needs opt level 2" in proa(*run, "--opt-level", "1").stderr
    has_it = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    assert ("no instructions for it, so the model runs in float32" in proa(*run).stderr) != has_it


def test_relative_paths_are_the_users_under_bazel_run_only():
    Path("proa.runfiles/proa").mkdir(parents=True)
    here = {"BUILD_WORKING_DIRECTORY": str(Path.cwd())}
    proa("run", "net.pir", *INPUTS, cwd="proa.runfiles/proa", env=here)
    proa("run", "net.pir", *INPUTS, env={"BUILD_WORKING_DIRECTORY": "/"})


OWN_INPUTS = "inputs are x (float32 [?,3]), b (float32 [8])"


@pytest.mark.parametrize(
    ("arguments", "parts"),
    [
        ("", ["run, inspect, opt, bench or quantize"]),
        ("walk", ["walk"]),
        ("bnech net.pir", ["did you mean 'bench'?"]),
        ("run net.pir --thread 2", ["did you mean '--threads'?"]),
        ("run net.pir --output_dir=out", ["did you mean '--output-dir'?"]),
        ("run net.pir --input X=x.npy", ["did you mean 'x'?"]),
        ("opt net.pir --passes fold_constant", ["did you mean 'fold-constants'?"]),
        ("opt net.pir --draw absent/net.dot", ["absent/net.dot"]),
        ("bench net.pir --json --runs 1 --trace absent/net.json", ["absent/net.json"]),
        ("run", ["MODEL", "proa run --help"]),
        ("run absent.json", ["absent.json"]),
        ("run net.pir --fast", ["--fast"]),
        ("run net.pir --opt-level 3", ["--opt-level", "3"]),
        ("run net.pir --threads 0", ["--threads"]),
        ("run net.pir --threads many", ["--threads", "many"]),
        ("run net.pir --device tpu", ["tpu"]),
        ("run net.pir --precision tf32", ["needs --device gpu"]),
        ("run net.pir --input x=x.npy", ["missing --input b=", OWN_INPUTS]),
        ("run net.pir --input z=x.npy", ["'z'", OWN_INPUTS]),
        ("run net.pir --input x.npy", ["NAME=FILE.npy", OWN_INPUTS]),
        ("run net.pir --input x=x.npy --input x=x.npy", ["twice", OWN_INPUTS]),
        ("run net.pir --input x=absent.npy --input b=b.npy", ["absent.npy"]),
        ("run net.pir --input x=net.pir --input b=b.npy", ["net.pir"]),
        ("run net.pir --input x=b.npy --input b=b.npy", ["x", "[8]"]),
        ("run net.pir --input x=x.npy --input b=b.npy --output-dir x.npy", ["x.npy"]),
        ("opt", ["MODEL"]),
        ("opt net.pir --passes magic", ["'magic'", "the passes are"]),
        ("opt net.pir --passes magic --opt-level 1", ["excludes"]),
        ("opt net.pir --print-after fold-constant", ["no pass", "did you mean 'fold-constants'?"]),
        ("opt net.pir --draw net.pir", ["must end in .dot"]),
        ("run net.pir --input \x1b[31m=x.npy", ["\\x1b[31m"]),
        ("opt net.pir --print-after (", ["("]),
        ("opt net.pir -o absent/net.pir", ["absent/net.pir"]),
        ("bench net.pir --shape x=2by3", ["input 'x'", "2by3"]),
        ("bench net.pir --shape x=-2x3", ["negative"]),
        ("bench net.pir --shape x=2x4", ["[2,4]"]),
        ("bench net.pir --shape x=2x3 --input x=x.npy", ["both"]),
        ("bench net.pir --runs 0", ["--runs"]),
    ],
)
def test_bad_arguments_get_one_message(arguments, parts):
    message = refusal(*arguments.split())
    for part in parts:
        assert part in message


@pytest.mark.parametrize("flag", ["--time-limit", "--trace"])
def test_an_empty_value_is_not_ignored(flag):
    assert "must not be empty" in refusal("bench", "net.pir", flag, "")


def test_nothing_is_suggested_for_a_name_unlike_any():
    assert "did you mean" not in refusal("run", "net.pir", "--input", "picture=x.npy")
    assert "did you mean" not in refusal("walk")


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_run_prints_json():
    y, best = strict_json(proa("run", ".", *INPUTS, "--json", "--output-dir", "out").stdout)[
        "outputs"
    ]
    assert y == {
        "name": "y",
        "dtype": "float32",
        "shape": [2, 8],
        "min": 0,
        "max": pytest.approx(Y.max()),
        "mean": pytest.approx(Y.mean()),
        "nans": 0,
        "file": "out/0.npy",
    }
    assert (best["elements"], best["file"]) == ([7, 7], "out/1.npy")


@pytest.mark.parametrize(
    ("dtype", "x", "elements"),
    [
        ("f64", [np.nan, np.inf, 0.1], [None, None, 0.1]),
        ("f64", [], []),
        ("i64", [2**62 + 1], [2**62 + 1]),
        ("bool", [True, False], [True, False]),
        ("c128", [1 + 2j], [[1, 2]]),
    ],
)
def test_json_holds_any_element_and_any_name(dtype, x, elements):
    Path("same.pir").write_text(f'%x = data(name="x") : {dtype}[?] fetch(%x, name="\\"\\n\\xff")')
    np.save("x.npy", x)
    [output] = strict_json(proa("run", "same.pir", "--input", "x=x.npy", "--json").stdout)[
        "outputs"
    ]
    assert (output["elements"], output["name"]) == (elements, r"\"\n\xff")


def test_bench_prints_json():
    arguments = "bench net.pir --shape x=5x3 --runs 7 --opt-level 0 --profile --top 0 --json"
    report = strict_json(proa(*arguments.split()).stdout)
    assert report["inputs"][0] == {"name": "x", "dtype": "float32", "shape": [5, 3]}
    latency = [report["latency_ms"][key] for key in ("min", "p50", "p90", "p99", "max")]
    assert (report["runs"], latency) == (7, sorted(latency))
    assert report["peak_resident_bytes"] > report["arena_bytes"] > 0
    assert isinstance(report["peak_resident_bytes"], int)
    [matmul] = [kernel for kernel in report["kernels"] if kernel["op"] == "matmul"]
    assert (matmul["calls"], matmul["flops"]) == (1, 2 * 5 * 3 * 8)


def test_bench_measures_concurrent_callers():
    arguments = ["bench", "net.pir", "--shape", "x=5x3", "--runs", "7", "--callers", "3"]
    shared = strict_json(proa(*arguments, "--json").stdout)["throughput"]
    assert (shared["callers"], shared["runs"]) == (3, 21)
    assert shared["runs_per_second"] > 0
    assert 0 < shared["p50_ms"] <= shared["p99_ms"]
    assert "runs a second for 3 callers" in proa(*arguments).stdout


def drawn(model):
    assert proa("opt", model, "--draw", "graph.dot").stdout == ""
    return Path("graph.dot").read_text()


def test_opt_draws_the_graph_before_and_after():
    _, before, after = drawn("net.pir").split("subgraph")
    ops = dict(re.findall(r'^(\d+) \[label="(\w+)', before, re.MULTILINE))
    edges = {(ops[a], ops[b]) for a, b in re.findall(r"(\d+) -> (\d+)", after) if a in ops}
    assert {("data", "matmul"), ("matmul", "tanh"), ("relu", "argmax"), ("relu", "fetch")} < edges
    assert "Before: 9 ops" in before
    assert r"matmul\nwith f32[3,8]\n→ f32[?,8]" in before
    assert "tanh" not in after


@pytest.mark.parametrize(
    ("name", "label"),
    [
        (r"\"] <b>&lt;\\N", r"\"] <b>&amp;lt;\\N"),
        (r"a\nb\xff", r"a\\nb\\xff"),
        ("图" * 9000, "图" * 26 + "..."),
    ],
    ids=["markup", "bytes", "long"],
)
def test_a_name_stays_text_in_a_drawing(name, label):
    Path("odd.pir").write_text(f'%x = data(name="x") : f32[1] fetch(%x, name="{name}")')
    assert f'[label="fetch\\n{label}", ' in drawn("odd.pir")


def test_a_wrong_dtype_is_named_and_nothing_is_written():
    np.save("x.npy", X.astype("float64"))
    assert "float64" in refusal("run", "net.pir", *INPUTS, "--output-dir", "out")
    assert not Path("out").exists()


def test_truncated_weights_are_named():
    os.truncate("net.pdiparams", 40)
    assert "net.pdiparams" in refusal("run", "net.pir", *INPUTS)


def test_a_link_is_written_through():
    Path("out").mkdir()
    for name in ("0.npy", "net.txt"):
        Path(name).touch()
        Path("out", name).symlink_to(Path("..", name))
    proa("run", "net.pir", *INPUTS, "--output-dir", "out")
    proa("opt", "net.pir", "-o", "out/net.txt")
    assert Path("out/0.npy").is_symlink() and np.load("0.npy").size > 0
    assert Path("out/net.txt").is_symlink() and "fetch" in Path("net.txt").read_text()


def test_no_output_is_written_unless_all_can_be():
    Path("out/1.npy").mkdir(parents=True)
    assert "1.npy" in refusal("run", "net.pir", *INPUTS, "--output-dir", "out")
    assert os.listdir("out") == ["1.npy"]


def test_a_closed_pipe_is_no_signal():
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([PROA, "opt", "net.pir"], stdout=writer, check=False).returncode == 1
    os.close(writer)


def test_inspect():
    text = " ".join(proa("inspect", ".", "--parameters").stdout.split())
    assert "inputs: x float32 [?,3] b float32 [8] outputs: y float32 [?,8] best int64 [?]" in text
    assert "parameters: 1, with 24 elements in 96 B w float32 [3,8]" in text
    assert "matmul 1" in text
    assert text.endswith("unsupported: none")


def test_inspect_and_run_list_every_unsupported_op():
    ops = [{"#": f"1.{name}", "I": [], "O": [], "A": []} for name in ("levitate", "teleport")]
    block = {"#": "block_0", "args": [], "ops": ops}
    model = {
        "base_code": {"magic": "pir", "version": 3, "trainable": False},
        "program": {"regions": [{"#": "region_0", "blocks": [block]}]},
    }
    Path("odd.json").write_text(json.dumps(model))
    assert re.search("unsupported: .*levitate.*teleport", proa("inspect", "odd.json").stdout)
    assert re.search("levitate.*teleport", refusal("run", "odd.json"))


def test_inspect_and_run_list_every_kernel_that_is_missing():
    Path("odd.pir").write_text("""
        %x = data(name="x") : c64[?,2]
        %go = data(name="go") : bool[]
        %w = parameter(name="w") : c128[2]
        %a = if(%go) { %t = erf(%x) yield(%t) } { yield(%x) }
        %b = erf(%w)
        %d = amax(%x)
        fetch(%a, name="a") fetch(%b, name="b") fetch(%d, name="d")""")
    causes = proa("inspect", "odd.pir").stdout.partition("unsupported:\n")[2].splitlines()
    assert causes == [
        "  erf (line 6): there is no kernel for complex128",
        "  erf (line 5): there is no kernel for complex64",
        "  max (part of amax (line 7)): there is no kernel for complex64",
    ]
    description = bytes([8, 24, 16, 2])  # complex128, [2]
    Path("odd.pdiparams").write_bytes(bytes(16) + bytes([4, 0, 0, 0]) + description + bytes(32))
    assert refusal("run", "odd.pir") == f"proa: {';'.join(c[1:] for c in causes).strip()}\n"


def pass_names():
    return [line.split()[0] for line in proa("opt", "--list").stdout.splitlines()]


def test_opt_runs_the_passes_asked_for():
    assert "tanh" in proa("opt", "net.pir", "--opt-level", "0").stdout
    text = proa("opt", "net.pir").stdout
    assert "tanh" not in text
    assert "{...}" in text
    first, second = pass_names()[:2]
    done = proa("opt", "--passes", f"{second},{first}", "net.pir", "--time", "--verify-each")
    timed = [line.split()[0] for line in done.stderr.splitlines()]
    assert timed == ["pass", second, first, "total"]
    assert "fetch" in proa("opt", "net.pir", "--passes", first, "--print-after", first).stderr


@pytest.mark.parametrize("level", "012")
def test_what_opt_writes_runs_by_itself(level):
    assert proa("opt", "net.pir", "--opt-level", level, "-o", "saved.pir").stdout == ""
    proa("run", "saved.pir", *INPUTS, "--output-dir", "out")
    np.testing.assert_allclose(np.load("out/0.npy"), Y, atol=1e-5)


def test_bench_profiles_generated_inputs():
    arguments = "bench net.pir --shape x=5x3 --runs 7 --opt-level 0 --profile --top 0"
    text = proa(*arguments.split()).stdout
    for part in ("x float32 [5,3]", "b float32 [8]", "load", "first run", "over 7 runs", "MiB"):
        assert part in text
    assert re.search(
        r"% +[\d.]+ +[\d.]+ +matmul +reference +\[5,3\] \[3,8\] -> \[5,8\] +line 5", text
    )
    assert re.search(r"100\.0% +[\d.]+ +[\d.]+ +total", text)


def test_bench_traces_the_work_of_each_kernel():
    Path("work.pir").write_text("""
        %x = data(name="x") : f32[1,4,6,6]
        %w = data(name="w") : f32[6,2,3,3]
        %up = data(name="up") : f32[6,5,2,2]
        %m = data(name="m") : f32[8,7]
        %a = conv2d(%x, %w, groups=2)
        %b = conv2d_transpose(%a, %up, [], strides=[2, 2])
        %c = matmul(%m, %b, transpose_x=true)
        %y = relu(%c)
        fetch(%y, name="y")""")
    proa("bench", "work.pir", "--runs", "1", "--opt-level", "0", "--trace", "trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert [(event["name"], event["args"]["flops"]) for event in events] == [
        ("conv2d", 2 * 96 * 18),
        ("conv2d_transpose", 2 * 96 * 20),
        ("matmul", 2 * 280 * 8),
        ("relu", 0),
    ]
    assert events[-1]["args"]["bytes"] == 2 * 280 * 4
    for before, after in itertools.pairwise(events):
        assert 0 <= before["ts"] < before["ts"] + before["dur"] <= after["ts"] + 1e-3


def test_bench_guesses_no_dim_but_the_batch():
    assert "x float32 [1,3]" in proa("bench", "net.pir", "--runs", "1").stdout
    Path("open.pir").write_text('%x = data(name="x") : f32[?,?]\nfetch(%x, name="x")')
    assert "--shape x=" in refusal("bench", "open.pir")


def test_inspect_lists_what_a_gpu_would_leave_to_the_cpu():
    assert "left on the CPU: none" in proa("inspect", "net.pir", "--device", "gpu").stdout
    Path("odd.pir").write_text('%x = data(name="x") : f32[?] %y = atan(%x) fetch(%y, name="y")')
    assert (
        "left on the CPU:\n  atan (line 1" in proa("inspect", "odd.pir", "--device", "gpu").stdout
    )


def test_help_and_version():
    assert re.fullmatch(r"proa \d+\.\d+\.\d+\n", proa("--version").stdout)
    for command in ("run", "inspect", "opt", "bench"):
        assert command in proa("--help").stdout
        assert f"\n  proa {command} " in proa(command, "--help").stdout
