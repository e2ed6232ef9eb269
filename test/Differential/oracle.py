"""Runs a block thread by thread, by the gpu dialect's rules.

A thread is a Python generator that yields at each barrier and collective, so
nothing here knows about lanes, masks or vectors.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass, field

from scalars import Number

WARP = 32


@dataclass
class Thread:
    # Within the block.
    number: int
    values: dict[str, Number]
    # The bytes of each address space: global, workgroup and private.
    memory: dict[str, bytearray]
    # The site and the turn of each loop that the thread is in, outermost first.
    loops: list[int] = field(default_factory=list)


@dataclass
class Wait:
    # Sites are numbered in the order of the program's text.
    site: int
    # From a thread's number, and the `value` of each thread that has come.
    answer: Callable[[int, dict[int, Number]], Number] = lambda own, values: None
    value: Number = None


Running = Generator[Wait, Number, None]
Step = Callable[[Thread], Running | None]


def run(steps: list[Step], thread: Thread) -> Running:
    for step in steps:
        running = step(thread)
        if running is not None:
            yield from running


def run_block(steps: list[Step], threads: list[Thread]) -> None:
    """Resumes those that are furthest behind. A thread that exits has arrived."""
    running = [run(steps, thread) for thread in threads]
    waiting: dict[tuple[int, ...], dict[int, Wait]] = {}
    answers = dict.fromkeys(range(len(threads)))
    while True:
        for number, answer in answers.items():
            try:
                wait = running[number].send(answer)
            except StopIteration:
                continue
            waiting.setdefault((*threads[number].loops, wait.site), {})[number] = wait
        if not waiting:
            return
        met = waiting.pop(min(waiting))
        values = {number: wait.value for number, wait in met.items()}
        answers = {number: wait.answer(number, values) for number, wait in met.items()}
