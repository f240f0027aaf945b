"""Every `sh` and `python` block of the README, CONTRIBUTING.md and the docs runs as written.

A word after a block's language, such as `file` or `output`, changes how it is tested.
CONTRIBUTING.md lists those words.
"""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pkgutil import resolve_name

import pytest

from tests.support import BIN, ROOT, llvm, native

README, TUTORIAL = ROOT / "README.md", ROOT / "docs/tutorial.md"
NATIVE_PAGES = [TUTORIAL, ROOT / "docs/no-malloc.md"]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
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


def check_commands(page, folder):
    save_files(page, folder)
    printed = "".join(run_blocks(blocks(page, ""), folder))
    for language, expected in blocks(page, "output"):
        if language == "mlir":
            assert unindented(expected) in unindented(printed)
        else:
            assert expected in printed


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "") and page not in NATIVE_PAGES],
    ids=lambda page: page.name,
)
@pytest.mark.slow
def test_commands(page, tmp_path):
    check_commands(page, tmp_path)


@pytest.mark.native
@pytest.mark.parametrize("page", NATIVE_PAGES, ids=lambda page: page.name)
def test_commands_that_need_native_tools(page, tmp_path):
    llvm("clang")
    check_commands(page, tmp_path)


def copy_of_the_repository(folder):
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info")
    return shutil.copytree(ROOT, folder / "tree", ignore=ignored)


def run_in_a_new_environment(script, tree):
    """Run a script that installs packages, in a virtual environment beside `tree`."""
    venv = tree.parent / "env"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "PYTHONPATH"))}
    environment["PATH"] = f"{venv}/bin{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=tree, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.native
def test_the_readmes_set_up_works_in_a_fresh_copy(tmp_path):
    """But for `make test`, which is what runs the other tests."""
    native("tf")
    [(_, code)] = blocks(README, "setup")
    assert "make test" in code
    script = re.sub(r"make test.*", "", code)
    assert "an arena of" in run_in_a_new_environment(script, copy_of_the_repository(tmp_path))


@pytest.mark.native
def test_the_tutorials_linalg_comes_from_its_model(tmp_path):
    native("iree")
    tree, linalg = copy_of_the_repository(tmp_path), "examples/tutorial/net.mlir"
    (tree / linalg).unlink()
    [(_, code)] = blocks(TUTORIAL, "setup")
    run_in_a_new_environment(code, tree)
    assert (tree / linalg).read_text() == (ROOT / linalg).read_text()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "excerpt")], ids=lambda page: page.name
)
def test_excerpts_are_in_their_files(page):
    for _, code in blocks(page, "excerpt"):
        comment, excerpt = code.split("\n", 1)
        assert excerpt in (ROOT / comment.split()[1]).read_text()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_make_targets_and_scripts_exist(page):
    text, makefile = page.read_text(), (ROOT / "Makefile").read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"
    for target in re.findall(r"(?:`|^)make ([\w-]+)", text, re.M):
        assert f"\n{target}:" in makefile, target
    for module in re.findall(r"python -m ((?:benchmarks|scripts|tests)[\w.]+)", text):
        assert (ROOT / f"{module.replace('.', '/')}.py").exists(), module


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
