"""C++ rules with proa's include prefix, language level and warnings."""

COPTS = ["-std=c++20", "-Wall", "-Wextra", "-Wno-unused-parameter", "-Wno-missing-field-initializers"]

def proa_cc_library(name, copts = [], **kwargs):
    """A cc_library whose headers are included as "proa/<path from the root>"."""
    native.cc_library(
        name = name,
        copts = COPTS + copts,
        include_prefix = "proa",
        strip_include_prefix = "/",
        **kwargs
    )

def proa_cc_binary(name, copts = [], **kwargs):
    native.cc_binary(name = name, copts = COPTS + copts, **kwargs)

def proa_cc_test(name, srcs = None, deps = [], copts = [], size = "small", **kwargs):
    """A googletest program from NAME.cc, unoptimized because that compiles in a third of the time."""
    native.cc_test(
        name = name,
        srcs = srcs or [name + ".cc"],
        copts = COPTS + ["-O0", "-U_FORTIFY_SOURCE"] + copts,
        size = size,
        deps = deps + ["@googletest//:gtest_main"],
        **kwargs
    )
