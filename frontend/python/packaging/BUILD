exports_files(
    ["bundle.py"],
    visibility = ["//frontend/python:__pkg__"],
)
