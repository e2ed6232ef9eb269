"""Runs the threads of one block, by the gpu dialect's rules."""

import functools
from typing import Any

from kernels import BINARY, Running, wrap

Request = tuple[Any, ...]


def answer(requests: dict[int, Request], thread: int) -> int:
    """What the collective that every thread waits at gives to `thread`."""
    kind, *details = requests[thread]
    if kind == "barrier":
        return 0
    if kind == "shuffle":
        mode, own, offset = details
        lane = thread % 32
        sources = {"xor": lane ^ offset, "up": lane - offset, "down": lane + offset}
        source = int((sources | {"idx": offset})[mode])
        return int(requests[thread - lane + source][-2] if 0 <= source < 32 else own)

    op, size, stride = details[:3]
    first = thread - thread // stride % size * stride
    members = range(first, first + size * stride, stride)
    values = [requests[member][-2] for member in members if member in requests]
    return wrap(functools.reduce(BINARY[op], values))


def run_block(threads: list[Running]) -> None:
    """Runs each thread to its next wait, in turn. One that exits has arrived."""
    answers: dict[int, Any] = dict.fromkeys(range(len(threads)))
    while answers:
        requests = {}
        for thread, value in answers.items():
            try:
                requests[thread] = threads[thread].send(value)
            except StopIteration:
                continue
        answers = {thread: answer(requests, thread) for thread in requests}
