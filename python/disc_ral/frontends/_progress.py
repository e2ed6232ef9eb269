"""One line on a terminal that says what a long compile is doing."""

import shutil
import sys
import threading
import time

_DELAY = 1.0
_INTERVAL = 0.25


class Progress:
    """Shows nothing unless stderr is a terminal, and leaves nothing behind."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._stream = sys.stderr
        self._step = ""
        self._began = time.monotonic()
        self._shown = False
        self._lock = threading.Lock()
        self._done = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> "Progress":
        if self._stream is not None and self._stream.isatty():
            self._ticker.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        if self._ticker.is_alive():
            self._ticker.join()
        if self._shown:
            print("\r\x1b[K", end="", file=self._stream, flush=True)

    def start(self, step: str) -> None:
        self._step = step
        # The next step may hold the interpreter's lock, and so stop the ticker.
        if self._ticker.is_alive():
            self._draw()

    def _tick(self) -> None:
        while not self._done.wait(_INTERVAL):
            self._draw()

    def _draw(self) -> None:
        elapsed = time.monotonic() - self._began
        if elapsed < _DELAY:
            return
        line = f"{self._subject}: {self._step} ({elapsed:.0f} s)"
        width = shutil.get_terminal_size().columns - 1
        with self._lock:
            print(f"\r{line[:width]}\x1b[K", end="", file=self._stream, flush=True)
            self._shown = True
