"""Traces in Paddle's binary format, a protocol buffer of these messages:

trace:   1 version, 2 number of the span, 3 threads
thread:  1 id, 2 nodes
node:    1 id, 2 parent's id (-1 for the root), 3 event
event:   1 name, 2 type, 3 start, 4 end, 5 process, 6 thread
"""

import collections
from collections.abc import Iterator, Mapping
from typing import Any

from proa.profiler._events import Event, TracerEventType

_VERSION = "1.0.2"
_MASK = 2**64 - 1
_VARINT, _DELIMITED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}  # By wire type.


def _varint(number: int) -> bytes:
    number, groups = number & _MASK, bytearray()
    while number > 0x7F:
        groups.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*groups, number])


def _message(*fields: int | str | list[bytes]) -> bytes:
    """Of the fields 1, 2 and so on. A list is a repeated one."""
    parts = []
    for number, value in enumerate(fields, 1):
        if isinstance(value, int):
            parts += [_varint(number << 3 | _VARINT), _varint(value)]
            continue
        for each in [value.encode(errors="replace")] if isinstance(value, str) else value:
            parts += [_varint(number << 3 | _DELIMITED), _varint(len(each)), each]
    return b"".join(parts)


def encoded(roots: Mapping[int, Event]) -> bytes:
    threads = []
    for thread, root in roots.items():
        ids: dict[Event | None, int] = {None: -1}
        nodes: list[bytes] = []
        for x, parent in [(root, None), *root.descendants()]:
            ids[x] = len(nodes)
            event = _message(x.name, x.type.value, x.start_ns, x.end_ns, x.process_id, x.thread_id)
            nodes.append(_message(ids[x], ids[parent], [event]))
        threads.append(_message(thread, nodes))
    return _message(_VERSION, 0, threads)


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    number = 0
    for i, byte in enumerate(data[at : at + 10]):
        number |= (byte & 0x7F) << 7 * i
        if byte < 0x80:
            return number & _MASK, at + i + 1
    raise ValueError("a number in it has no end")


def _fields(data: Any) -> dict[int, list[Any]]:
    if not isinstance(data, bytes):
        raise ValueError("it has a number in place of a message")
    fields: dict[int, list[Any]] = collections.defaultdict(list)
    at = 0
    while at < len(data):
        key, at = _read_varint(data, at)
        if key & 7 in _FIXED_SIZES:
            at += _FIXED_SIZES[key & 7]
            continue
        number, at = _read_varint(data, at)
        if key & 7 == _VARINT:
            fields[key >> 3].append(number)
        elif key & 7 == _DELIMITED and at + number <= len(data):
            fields[key >> 3].append(data[at : at + number])
            at += number
        else:
            raise ValueError("a field in it is damaged")
    return fields


def _single(fields: dict[int, list[Any]], number: int, kind: type) -> Any:
    if not fields[number] or not isinstance(fields[number][-1], kind):
        raise ValueError(f"a message in it lacks its field {number}")
    return fields[number][-1]


def decoded(data: bytes) -> Iterator[Event]:
    """The events of the host, other than the roots."""
    _single(trace := _fields(data), 1, bytes)
    for thread in map(_fields, trace[3]):
        for node in map(_fields, thread[2]):
            if _single(node, 2, int) != _MASK:
                event = _fields(_single(node, 3, bytes))
                kind, start, end, process, thread_id = (_single(event, i, int) for i in range(2, 7))
                name = _single(event, 1, bytes).decode(errors="replace")
                yield Event(name, TracerEventType(kind), start, end, process, thread_id)
