"""What editors and type checkers see: docstrings, and the stubs of Tensor and of the ops."""

import ast
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest

import proa
import proa.nn.functional as F

STUBS = Path(proa.__file__).parent / "_C"


def stub(name):
    return ast.parse((STUBS / f"{name}.pyi").read_text()).body


def members(body):
    found = {}
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.AnnAssign | ast.Assign):
            found[(getattr(node, "target", None) or node.targets[0]).id] = node
    return found


WRITTEN_IN_PYTHON = members(members(stub("_methods"))["Methods"].body)
TENSOR = WRITTEN_IN_PYTHON | members(members(stub("eager"))["Tensor"].body)


def public(names):
    return {name for name in names if not name.startswith("_")}


def test_the_stub_of_tensor_has_its_members_and_no_others():
    assert public(TENSOR) == public(dir(proa.Tensor))
    assert "__getattr__" not in TENSOR


def test_the_stub_of_each_method_has_its_parameters():
    for name, node in WRITTEN_IN_PYTHON.items():
        method = getattr(proa.Tensor, name)
        if not inspect.isfunction(method):
            continue
        declared = [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
        real = list(inspect.signature(method).parameters)
        assert set(declared) - {"self", "torch_keywords"} == set(real[1:]) or "args" in real, name
        assert node.returns is not None, name


@pytest.mark.parametrize("module", [proa, proa.linalg, F])
def test_every_public_function_has_a_docstring(module):
    values = {name: getattr(module, name) for name in public(dir(module))}
    functions = {name for name in values if callable(values[name])}
    functions -= {name for name in values if inspect.isclass(values[name])}
    assert functions
    # nanobind opens a docstring with the signature, which alone is none.
    undocumented = [
        name
        for name in sorted(functions)
        if re.fullmatch(rf"({name}\(.*\) -> .*)?", (values[name].__doc__ or "").strip())
    ]
    assert undocumented == []


@pytest.mark.parametrize(
    "name", ["", ".autograd", ".inference", ".io", ".nn", ".optimizer", ".optimizer.lr", ".static"]
)
def test_every_public_class_has_a_docstring_of_its_own(name):
    module = importlib.import_module(f"proa{name}")
    names = getattr(module, "__all__", dir(module))
    values = (getattr(module, each) for each in public(names))
    classes = [x for x in values if inspect.isclass(x) and x.__module__.startswith("proa.")]
    assert classes
    assert [each for each in classes if not each.__doc__] == []


def test_each_op_has_a_stub():
    assert public(members(stub("ops"))) == public(vars(proa._C.ops)) - {"Op"}


@pytest.mark.parametrize("package", [proa.tensor, F])
def test_no_function_is_hidden_by_another_of_its_name(package):
    for each in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        module = importlib.import_module(each.name)
        for name in vars(module).get("__all__", ()):
            assert getattr(package, name) is getattr(module, name), f"{each.name}.{name}"


def test_a_function_is_found_in_the_module_where_paddle_files_it():
    from proa.nn.functional.activation import relu
    from proa.tensor.logic import equal
    from proa.tensor.math import exp

    assert (relu, equal, exp) == (F.relu, proa.equal, proa.exp)
