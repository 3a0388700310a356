workspace(name = "proa")

load("//third_party:dependencies.bzl", "proa_dependencies")

proa_dependencies()
