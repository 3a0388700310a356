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

def proa_math_library(name, families, ops_namespace, namespace, include_prefix = "", hdrs = [], deps = [], **kwargs):
    """A function over Operands for each op, in the headers FAMILY_math.h.

    Args:
      name: the library's name.
      families: the names of proa_op_library targets in this package, each made from FAMILY.yaml.
      ops_namespace: their namespace.
      namespace: the C++ namespace to generate into.
      include_prefix: put before a header's path from the repository's root.
      hdrs: more headers.
      deps: what those need.
      **kwargs: passed to cc_library.
    """
    for family in families:
        arguments = [namespace, ops_namespace, _header(include_prefix, family)]
        _generate(family + "_math_h", "math", family + "_math.h", [family + ".yaml"], arguments)
    native.cc_library(
        name = name,
        hdrs = hdrs + [family + "_math.h" for family in families],
        copts = COPTS,
        deps = deps + families + [Label("//phi/ops:math_arguments")],
        **(_prefix(include_prefix) | kwargs)
    )

# buildifier: disable=unnamed-macro
def proa_rule_header(family, namespace, include_prefix = ""):
    """Just FAMILY_rules.h, for a library that has a family's ops and their rules together."""
    arguments = [namespace, namespace, _header(include_prefix, family)]
    _generate(family + "_rules_h", "rules", family + "_rules.h", [family + ".yaml"], arguments)

def proa_rule_library(name, family, namespace, srcs, deps = [], include_prefix = "", **kwargs):
    """A family's gradient rules and decompositions, declared in the header FAMILY_rules.h.

    Args:
      name: the library's name.
      family: the name of a proa_op_library in this package, made from FAMILY.yaml.
      namespace: its namespace.
      srcs: the sources that define the rules.
      deps: what those need.
      include_prefix: put before the header's path from the repository's root.
      **kwargs: passed to cc_library.
    """
    proa_rule_header(family, namespace, include_prefix)
    native.cc_library(
        name = name,
        srcs = srcs,
        hdrs = [family + "_rules.h"],
        copts = COPTS,
        deps = deps + [family, Label("//phi/ops:rules")],
        **(_prefix(include_prefix) | kwargs)
    )

def proa_op_reference(name, yamls, out):
    """A Markdown page that lists the ops of `yamls`."""
    _generate(name, "reference", out, yamls)
