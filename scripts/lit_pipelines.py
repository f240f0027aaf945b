"""Adds each of our passes to the `xdsl-opt` commands of another project's lit tests.

    python -m scripts.lit_pipelines xdsl-0.75.0/tests/filecheck

A command counts if it works as it is. With our pass first, and then last, it must still work, and
stock xDSL must read the output. Where the pass rewrote nothing, the IR must be the same too.
"""

import argparse
import contextlib
import difflib
import gc
import io
import multiprocessing
import os
import re
import resource
import shlex
import signal
import tempfile
from collections import Counter
from importlib import import_module
from pathlib import Path

from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.universe import Universe

from xdsl_kernelgen.universe import PASSES

SECONDS, MEMORY = 120, 4 << 30


def commands(path, tool):
    """The arguments of each RUN line that starts by giving the file to `tool`."""
    text = path.read_text().replace("XDSL_ROUNDTRIP", f"{tool} %s --split-input-file")
    lines = "\n".join(re.findall(r"RUN:(.*)", text)).replace("\\\n", " ").splitlines()
    for line in lines:
        lexer = shlex.shlex(line, posix=True, punctuation_chars="|&>")
        lexer.whitespace_split = True
        words = []
        for word in lexer:
            if word[:1] in ("|", "&", ">") or word == "2":
                break
            words.append(word)
        if words[:1] == [tool] and "%s" in words and "-o" not in words:
            yield [
                word.replace("%s", str(path)).replace("%S", str(path.parent)) for word in words[1:]
            ]


def run(driver, args):
    """The output of the tool, or the exception that ends it."""
    with tempfile.TemporaryFile("w+") as output, contextlib.redirect_stderr(io.StringIO()) as log:
        try:
            with contextlib.redirect_stdout(output):
                driver(args=args).run()
        except (Exception, SystemExit) as error:
            return RuntimeError(f"{log.getvalue()}{error}"), ""
        output.seek(0)
        return output.read(), log.getvalue()


def stock_ir(driver, text):
    """The generic form of `text` as stock xDSL reads it, with no names and in a fixed order."""
    ctx = driver(args=["--allow-unregistered-dialect"]).ctx
    module = Parser(ctx, text).parse_module()
    for op in module.walk():
        blocks = [block for region in op.regions for block in region.blocks]
        for named in (*op.results, *blocks, *(each for block in blocks for each in block.args)):
            named.name_hint = None
        op.properties = dict(sorted(op.properties.items()))
        op.attributes = dict(sorted(op.attributes.items()))
    output = io.StringIO()
    Printer(output, print_generic_format=True).print_op(module)
    return re.sub(r"(dense_resource<\w+?)(_\d+)*>", r"\1>", output.getvalue())  # Renamed each time.


def difference(old, new):
    old, new = (re.sub(r"\b\d{15}\b", "", text) for text in (old, new))  # Addresses.
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm=""))
    return "differs:\n" + "\n".join(lines[2:10]) if lines else None


def compare_text(old, new):
    """For output that is not only IR: an expected error, assembly, or what a pass printed."""
    if "error: " in new:  # Our message comes before xDSL's.
        message = old.partition("\n")[0]
        return None if message in new else difference(message, new)
    if "builtin.module" in old:
        old, new = (re.split(r"(?m)^(?:#map|builtin.module|module)", t)[0] for t in (old, new))
    return difference(old, new)


def compare(driver, expected, found, is_rewritten):
    """What is wrong with the output `found`, if anything."""
    if isinstance(found, Exception):
        return f"fails: {found}"
    before, after = expected.split("// -----\n"), found.split("// -----\n")
    if len(before) != len(after):
        return "has other parts"
    for old, new in zip(before, after, strict=True):
        try:
            old = stock_ir(driver, old)
        except Exception:
            fault = compare_text(old, new)
        else:
            try:
                fault = difference(old, stock_ir(driver, new))
            except Exception as error:
                return f"is not read: {error}"
        if fault and not is_rewritten:
            return fault
    return None


def try_command(task):
    """Whether the command has passes, and its faults; or `None` if it does not work as it is."""
    path, args, options = task
    signal.alarm(SECONDS)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    os.chdir(path.parent)
    module, _, name = options.driver.partition(":")
    driver = getattr(import_module(module), name)
    expected, _ = run(driver, args)
    if isinstance(expected, Exception):
        return None
    passes, faults = driver(args=args).args.passes, {}
    if not passes and not options.without_passes:
        return None
    for name in options.passes:
        ours = f"{name}{{remarks-format=json}}"
        for pipeline in {f"{ours},{passes}".strip(","), f"{passes},{ours}".strip(",")}:
            found, remarks = run(driver, [*args, "-p", pipeline])
            if fault := compare(driver, expected, found, '"applied": true' in remarks):
                faults.setdefault(fault[:900], pipeline)
    return path, faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tool", default="xdsl-opt")
    parser.add_argument("--driver", default="xdsl.xdsl_opt_main:xDSLOptMain")
    parser.add_argument("--passes", nargs="+", default=list(PASSES))
    parser.add_argument("--without-passes", action="store_true", help="try such commands too")
    options = parser.parse_args()
    folder = options.folder.resolve()
    paths = sorted(folder.rglob("*.mlir")) if folder.is_dir() else [folder]
    tasks = [(path, args, options) for path in paths for args in commands(path, options.tool)]
    installed = Universe.get_multiverse()
    for load in (*installed.all_dialects.values(), *installed.all_passes.values()):
        with contextlib.suppress(ImportError):
            load()  # Once, and not in each process.
    gc.freeze()
    counts = Counter()
    with multiprocessing.Pool(maxtasksperchild=1) as pool:
        for path, faults in filter(None, pool.imap(try_command, tasks)):
            counts["harmed" if faults else "unharmed"] += 1
            for fault, pipeline in faults.items():
                print(f"{path}: -p {pipeline}: {fault}\n", flush=True)
    print(f"{counts.total()} commands, {counts['harmed']} harmed")
    raise SystemExit(bool(counts["harmed"]))


if __name__ == "__main__":
    main()
