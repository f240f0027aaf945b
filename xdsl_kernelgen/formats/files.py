"""Reading files, and replacing them so that a failure leaves the old one intact."""

import mmap
import os
import signal
import stat
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeAlias

from xdsl_kernelgen.diagnostics import KernelgenError, Position

Chunk: TypeAlias = bytes | memoryview

_LARGE = 1 << 24


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


@contextmanager
def _trying_to(action: str, path: str) -> Iterator[None]:
    """Report an `OSError` as ours. A `BrokenPipeError` only says that the reader has gone."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        message = f"cannot {action}: {error.strerror or error}"
        raise KernelgenError(message, Position(path, 0, 0)) from None


def read_bytes(path: str) -> bytes | mmap.mmap:
    """The contents of a file. A large one is mapped into memory, which spares a copy of it."""
    with _trying_to("read", path), open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > _LARGE:
            with suppress(OSError):  # Not every file system can.
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return file.read()


def read_stdin() -> bytes:
    with _trying_to("read", "<stdin>"):
        return sys.stdin.buffer.read()


def write(path: str | None, chunks: Iterable[Chunk]) -> None:
    """Write to the file at `path`, or to standard output for `None` and `-`."""
    if path is None or path == "-":
        _write_stdout(chunks)
    else:
        write_atomically(path, chunks)


@_trying_to("write", "<stdout>")
def _write_stdout(chunks: Iterable[Chunk]) -> None:
    try:
        sys.stdout.flush()
        for chunk in chunks:
            if hasattr(sys.stdout, "buffer"):
                sys.stdout.buffer.write(chunk)
            else:
                sys.stdout.write(str(chunk, "utf-8", "surrogateescape"))
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or exit would try again.
        raise


def write_atomically(path: str, chunks: Iterable[Chunk]) -> None:
    """Write a new file beside `path` and rename it. A stream or a device is written directly."""
    with _trying_to("write", path):
        mode = os.stat(path).st_mode if os.path.exists(path) else None
        descriptor = None if mode is None else _descriptor(path)
        if descriptor is None and (mode is None or stat.S_ISREG(mode)):
            _replace(os.path.realpath(path), chunks, mode)
        else:
            with open(path if descriptor is None else os.dup(descriptor), "wb") as file:
                file.writelines(chunks)


def _descriptor(path: str) -> int | None:
    """The open file that a path such as `/dev/stdout` names. Opening that again would empty it."""
    folder, name = os.path.split(path)
    if name.isdigit() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
        return int(name)
    return _descriptor(os.path.join(folder, os.readlink(path))) if os.path.islink(path) else None


class _Killed(BaseException):
    """Unwinds the stack, as `KeyboardInterrupt` does for Ctrl-C."""


@contextmanager
def cleaning_up_if_killed() -> Iterator[None]:
    """Put off death by SIGTERM or SIGHUP until the code inside has removed its temporary files."""

    def interrupt(number: int, frame: object) -> None:
        raise _Killed(number)

    is_main = threading.current_thread() is threading.main_thread()
    fatal = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    taken = [each for each in fatal if is_main and signal.getsignal(each) is signal.SIG_DFL]
    try:
        try:
            for each in taken:
                signal.signal(each, interrupt)
            yield
        finally:
            for each in taken:
                signal.signal(each, signal.SIG_DFL)
    except _Killed as killed:
        signal.raise_signal(killed.args[0])  # Inside another of these, that one's handler raises.
        raise


@cleaning_up_if_killed()
def _replace(path: str, chunks: Iterable[Chunk], mode: int | None) -> None:
    if mode is not None and not os.access(path, os.W_OK):
        raise PermissionError(0, "Permission denied")
    temporary = os.path.join(os.path.dirname(path), f".kernelgen-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                os.chmod(temporary, stat.S_IMODE(mode))
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
