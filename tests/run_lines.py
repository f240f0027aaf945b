"""Runs the `RUN:` lines of a lit test in this process, which spares starting Python for each tool.

lit's own parser reads the lines. They may use `%s`, `%t`, pipes, redirections and `not`.
"""

import io
import re
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path
from unittest import mock

from lit.ShUtil import ShParser

from tests.support import BIN

SCRIPTS = entry_points(group="console_scripts")
IN_PROCESS = {"kernelgen-opt", "xdsl-opt", "filecheck"}


def _call_main(arguments, stdin):
    streams = {
        name: io.TextIOWrapper(io.BytesIO(content), "utf-8", write_through=True)
        for name, content in (("stdin", stdin), ("stdout", b""), ("stderr", b""))
    }
    with mock.patch.multiple(sys, argv=arguments, **streams):
        try:
            status = SCRIPTS[arguments[0]].load()()
        except SystemExit as end:
            status = end.code
    if isinstance(status, str):
        print(status, file=streams["stderr"])
    output, errors = (streams[name].buffer.getvalue() for name in ("stdout", "stderr"))
    return bool(status), output, errors


def _execute(arguments, stdin):
    """Whether the command failed, and what it wrote to its output and to its error stream."""
    program, *rest = arguments
    if program == "not":
        has_failed, output, errors = _execute(rest, stdin)
        return not has_failed, output, errors
    if program in IN_PROCESS:
        return _call_main(arguments, stdin)
    if program in SCRIPTS.names:
        program = BIN / program
    done = subprocess.run([program, *rest], input=stdin, capture_output=True)
    return done.returncode != 0, done.stdout, done.stderr


def _run_command(command, stdin):
    """Assert that it succeeds, and return what it sends down the pipe."""
    redirects = dict(command.redirects)
    if source := redirects.pop(("<",), None):
        stdin = Path(source).read_bytes()
    has_failed, output, errors = _execute(command.args, stdin)
    shown = (output + errors).decode(errors="replace")[-6000:]
    assert not has_failed, f"{' '.join(command.args)}\n{shown}"

    piped = b""
    if redirects.pop((">&", 2), None) == "1":
        piped += errors
    if target := redirects.pop((">", 2), None):
        Path(target).write_bytes(errors)
    if target := redirects.pop((">",), None):
        Path(target).write_bytes(output)
    else:
        piped += output
    assert not redirects, f"only lit itself knows the redirection {redirects}"
    return piped


def run_lines(path, folder):
    """Assert that each command succeeds. `folder` is for the test's temporary files."""
    substitutions = {"%s": str(path), "%t": str(folder / "t"), "%%": "%"}
    lines = re.findall(r"RUN:(.*)", path.read_text())
    assert lines, f"{path} has no RUN line"
    for line in lines:
        line = re.sub("%[st%]", lambda match: substitutions[match[0]], line)
        piped = b""
        for command in ShParser(line).parse().commands:
            piped = _run_command(command, piped)
