load("//tools/build:pytest.bzl", "proa_py_test")

package(default_visibility = ["//visibility:private"])

proa_py_test(
    name = "imports_test",
    data = ["imports.py"],
)
