exports_files([
    "MODULE.bazel",
    "pyproject.toml",
])
