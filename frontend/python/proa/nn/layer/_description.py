"""What a layer shows of its settings, in the words of Paddle's `repr`."""

from typing import Any

from proa.framework.dtypes import to_dtype


def described(layer: Any, names: str, **usual: Any) -> str:
    """The space-separated settings, of which one that starts with @ is shown by value alone; then
    those of `usual` that have another value; then the layer's name."""

    def setting(name: str) -> Any:
        value = vars(layer).get(name, vars(layer).get(f"_{name}"))
        return to_dtype(value).name if name == "dtype" and value is not None else value

    words = names.split()
    usual["name"] = None
    words += [name for name in usual if name not in words]
    return ", ".join(
        str(setting(word[1:])) if word[0] == "@" else f"{word}={setting(word)}"
        for word in words
        if word not in usual or repr(setting(word)) != repr(usual[word])
    )
