exports_files(
    ["pytest.sh"],
    visibility = ["//:__subpackages__"],
)
