"""Every `sh` and `python` block of the README and the docs runs as written.

A word after the language changes that. `setup` is the README's installation. A `file` is saved
under the path in its first line, and an `output` is printed by one of the page's commands.

So a page shows a pass at work with an `mlir file`, an `sh` block that runs the pass on it, and an
`mlir output`. The last may be any run of whole lines of the result, at any indentation.
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pkgutil import resolve_name

import pytest

from tests.support import BIN, ROOT, native

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)( \w+)?\n(.*?)^```", re.M | re.S)
PACKAGE = ROOT / "xdsl_kernelgen"


def blocks(page, kind):
    return [
        (language, code)
        for language, tag, code in BLOCK.findall(page.read_text())
        if tag.strip() == kind and (kind or language in ("sh", "python"))
    ]


def unindented(text):
    return re.sub(r"^ +", "", text, flags=re.M)


def save_files(page, folder):
    for _, code in blocks(page, "file"):
        path = folder / code.split()[1]
        path.parent.mkdir(exist_ok=True)
        path.write_text(code)


def install(folder):
    """Leave the entry points of the project in `folder` where pip would, without building it."""
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    (info := folder / f"{project['name']}-{project['version']}.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    lines = []
    for group, points in project["entry-points"].items():
        lines += [f"[{group}]", *(f"{name} = {target}" for name, target in points.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))


def run_blocks(found, folder):
    """Returns what each `sh` block printed. Python blocks of one page build on each other."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}

    def run(*command):
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"
        return done.stdout + done.stderr

    if python := "\n".join(code for language, code in found if language == "python"):
        run(BIN / "python", "-W", "error::DeprecationWarning", "-c", python)
    if (folder / "pyproject.toml").exists():  # Only now, so that the Python blocks need `ctx=`.
        install(folder)
        paths = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
        environment["PYTHONPATH"] = os.pathsep.join(paths)
    scripts = [code for language, code in found if language == "sh"]
    return [run("bash", "-e", "-o", "pipefail", "-c", script) for script in scripts]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "")], ids=lambda page: page.name
)
@pytest.mark.slow
def test_commands(page, tmp_path):
    save_files(page, tmp_path)
    printed = "".join(run_blocks(blocks(page, ""), tmp_path))
    for language, expected in blocks(page, "output"):
        if language == "mlir":
            assert unindented(expected) in unindented(printed)
        else:
            assert expected in printed


@pytest.mark.native
def test_the_readmes_set_up_works_in_a_fresh_copy(tmp_path):
    """But for `make test`, which is what runs the other tests."""
    native("tf")
    shutil.copytree(
        ROOT, tree := tmp_path / "tree", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info")
    )
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "PYTHONPATH"))}
    environment["PATH"] = f"{tmp_path}/env/bin{os.pathsep}{os.environ['PATH']}"
    code = "".join(code for _, code in blocks(PAGES[0], "setup"))
    assert "make test" in code
    script = re.sub(r"make test.*", "", code)
    done = subprocess.run(
        ["bash", "-ec", script], cwd=tree, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "an arena of" in done.stdout


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text, makefile = page.read_text(), (ROOT / "Makefile").read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"
    for target in re.findall(r"(?:`|^)make ([\w-]+)", text, re.M):
        assert f"\n{target}:" in makefile, target


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_paths_and_dotted_names_exist(page):
    """In the running text, both may start at the repository or at the package."""
    spans = re.findall(r"`([^`]+)`", BLOCK.sub("", page.read_text()))
    modules = {path.stem for path in PACKAGE.iterdir()}
    folders = modules | {"benchmarks", "examples", "scripts", "tests", ".ci", PACKAGE.name}
    for word in " ".join(spans).split():
        if "/" in word and word.partition("/")[0] in folders:
            assert (ROOT / word).exists() or (PACKAGE / word).exists(), word
        elif re.fullmatch(r"\w+\.py", word):
            assert (PACKAGE / word).exists(), word
        elif re.fullmatch(r"\w+(\.\w+)+", word):
            name = word.removeprefix(f"{PACKAGE.name}.")
            if name != word or name.partition(".")[0] in modules:
                resolve_name(f"{PACKAGE.name}.{name}")
