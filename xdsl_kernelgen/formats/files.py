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


def _failure(path: str, action: str, error: OSError) -> KernelgenError:
    return KernelgenError(f"cannot {action}: {error.strerror or error}", Position(path, 0, 0))


def read_bytes(path: str) -> bytes | mmap.mmap:
    """The contents of a file. A large one is mapped into memory, which spares a copy of it."""
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > _LARGE:
                with suppress(OSError):  # Not every file system can.
                    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return file.read()
    except OSError as error:
        raise _failure(path, "read", error) from None


def read_stdin() -> bytes:
    try:
        return sys.stdin.buffer.read()
    except OSError as error:
        raise _failure("<stdin>", "read", error) from None


def write(path: str | None, chunks: Iterable[Chunk]) -> None:
    """Write to the file at `path`, or to standard output for `None` and `-`."""
    if path is None or path == "-":
        _write_stdout(chunks)
    else:
        write_atomically(path, chunks)


def _write_stdout(chunks: Iterable[Chunk]) -> None:
    """Raises `BrokenPipeError` if the reader has gone."""
    try:
        sys.stdout.flush()
        for chunk in chunks:
            if hasattr(sys.stdout, "buffer"):
                sys.stdout.buffer.write(chunk)
            else:
                sys.stdout.write(str(chunk, "utf-8", "surrogateescape"))
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or exit would try again.
        if isinstance(error, BrokenPipeError):
            raise
        raise _failure("<stdout>", "write", error) from None


def write_atomically(path: str, chunks: Iterable[Chunk]) -> None:
    """Write a new file beside `path` and rename it. A stream or a device is written directly."""
    try:
        mode = os.stat(path).st_mode if os.path.exists(path) else None
        if mode is not None and (descriptor := _descriptor(path)) is not None:
            with open(os.dup(descriptor), "wb") as file:
                file.writelines(chunks)
        elif mode is None or stat.S_ISREG(mode):
            _replace(os.path.realpath(path), chunks, mode)
        else:
            with open(path, "wb") as file:
                file.writelines(chunks)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _failure(path, "write", error) from None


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
