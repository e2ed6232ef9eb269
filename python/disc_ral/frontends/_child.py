"""Runs an importer in a process of its own, since its native code may crash.

The process is a fork, so a model's weights are shared and nothing has to pickle.
"""

import contextlib
import ctypes
import faulthandler
import os
import pickle
import resource
import signal
import tempfile
import traceback
import warnings
from collections.abc import Callable
from typing import IO, Any, NoReturn, TypeVar

from .._errors import CompileError, Diagnostic

_T = TypeVar("_T")
_PR_SET_PDEATHSIG = 1

Report = Callable[[str], None]
"""Takes the name of the step that begins."""


class Crash(Exception):
    """The process ended without an answer. The argument says how."""


def refuse(message: str) -> CompileError:
    return CompileError(message, [Diagnostic("error", message)])


def _answer(work: Callable[[Report], Any], report: Report) -> tuple[Any, Any]:
    try:
        return work(report), None
    except (CompileError, OSError, MemoryError) as error:
        return None, error
    except Exception as error:
        failure = refuse(f"the importer failed: {type(error).__name__}: {error}")
        failure.diagnostics += (Diagnostic("note", traceback.format_exc()),)
        return None, failure


def _serve(
    work: Callable[[Report], Any], steps: int, answer: IO[bytes], log: IO[bytes]
) -> NoReturn:
    status = 1
    try:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        faulthandler.disable()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)

        def report(step: str) -> None:
            os.write(steps, f"{step}\n".encode())

        pickle.dump(_answer(work, report), answer, pickle.HIGHEST_PROTOCOL)
        answer.flush()
        report("")
        status = 0
    finally:
        os._exit(status)


def _wait(child: int) -> str:
    # If the application ignores SIGCHLD, there is no status.
    with contextlib.suppress(ChildProcessError):
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code == -signal.SIGVTALRM:
            return "It does not finish"
        return str(signal.strsignal(-code)) if code < 0 else f"Exit status {code}"
    return "No status"


def run(work: Callable[[Report], _T], report: Report = lambda step: None) -> _T:
    """Returns what `work` returns. It gets a function that leads to `report`."""
    with tempfile.TemporaryFile() as answer, tempfile.TemporaryFile() as log:
        reader, writer = os.pipe()
        with open(reader) as steps:
            try:
                with warnings.catch_warnings():
                    # About other threads, whose locks the child does not take.
                    warnings.simplefilter("ignore", DeprecationWarning)
                    child = os.fork()
                if child == 0:
                    _serve(work, writer, answer, log)
            finally:
                os.close(writer)
            try:
                while (step := steps.readline()).strip():
                    report(step.strip())
            except BaseException:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(child, signal.SIGKILL)
                raise
            finally:
                ending = _wait(child)
        if not step:
            log.seek(0)
            said = log.read().decode(errors="replace").strip().splitlines()
            raise Crash(": ".join([ending, *said[-1:]])[:400])
        answer.seek(0)
        result: _T
        result, error = pickle.load(answer)
    if error:
        raise error
    return result
