"""The public rules that turn op YAML into C++. See docs/adding-an-op.md."""

load("//tools/build:cc.bzl", "COPTS")

_OPGEN = Label("//tools/opgen")

def _generate(name, kind, out, inputs, arguments = []):
    native.genrule(
        name = name,
        srcs = inputs,
        outs = [out],
        cmd = " ".join(["$(location %s)" % _OPGEN, kind, "$@", "$(SRCS)"] + arguments),
        tools = [_OPGEN],
        visibility = ["//visibility:private"],
    )

def _prefix(include_prefix):
    return dict(include_prefix = include_prefix, strip_include_prefix = "/") if include_prefix else {}

def _header(include_prefix, family):
    return "/".join([part for part in [include_prefix, native.package_name(), family + "_ops.h"] if part])

def proa_op_library(name, yaml, namespace, srcs = [], hdrs = [], deps = [], include_prefix = "", copts = [], **kwargs):
    """Op definitions and attribute structs, in the header NAME_ops.h.

    Args:
      name: the library's name.
      yaml: the family's definitions.
      namespace: the C++ namespace to generate into.
      srcs: the sources that define the family's shape rules.
      hdrs: their headers.
      deps: what those sources need beyond phi's core.
      include_prefix: put before the header's path from the repository's root.
      copts: more compiler options.
      **kwargs: passed to cc_library.
    """
    header = _header(include_prefix, name)
    _generate(name + "_ops_h", "header", name + "_ops.h", [yaml], [namespace, namespace, header])
    _generate(name + "_ops_cc", "source", name + "_ops.cc", [yaml], [namespace, namespace, header])
    native.cc_library(
        name = name,
        srcs = srcs + [name + "_ops.cc"],
        hdrs = hdrs + [name + "_ops.h"],
        copts = COPTS + copts,
        deps = deps + [Label("//phi/ops:rule_support")],
        **(_prefix(include_prefix) | kwargs)
    )

def proa_ir_op_library(name, yaml, ops, ops_header, ops_namespace, namespace, include_prefix = "", **kwargs):
    """Typed IR classes and builders for a family, in the header NAME_ops.h.

    Args:
      name: the library's name.
      yaml: the family's definitions.
      ops: the proa_op_library of the same file.
      ops_header: that library's header, as it is included.
      ops_namespace: that library's namespace.
      namespace: the C++ namespace to generate into.
      include_prefix: put before the header's path from the repository's root.
      **kwargs: passed to cc_library.
    """
    _generate(name + "_ops_h", "ir", name + "_ops.h", [yaml], [namespace, ops_namespace, ops_header])
    native.cc_library(
        name = name,
        hdrs = [name + "_ops.h"],
        deps = [ops, Label("//ir/core:op_view"), Label("//ir/ops:arguments")],
        **(_prefix(include_prefix) | kwargs)
    )

def proa_generated_file(name, kind, yamls, arguments = []):
    """The file `name`, which opgen writes. For proa's own families; main.cc has the kinds."""
    _generate(name.replace(".", "_"), kind, name, yamls, arguments)

def proa_op_reference(name, yamls, out):
    """A Markdown page that lists the ops of `yamls`."""
    _generate(name, "reference", out, yamls)
