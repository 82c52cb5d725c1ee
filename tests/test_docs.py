"""The manual's examples, links and tables agree with the code."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

from diglot.cli.app import app

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
COMMANDS = get_command(app).commands


def get_option_names(command):
    return [{*each.opts, *each.secondary_opts} for each in command.params if each.opts[0][0] == "-"]


def test_the_python_example_runs(monkeypatch, capsys):
    code = re.findall(r"```python\n(.*?)```", PAGES[ROOT / "docs/python.md"], re.S)[0]
    monkeypatch.chdir(ROOT)
    exec(code, {})
    assert "meeting" in capsys.readouterr().out


def test_links_resolve():
    broken_links = []
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / path if path else page
            has_headings = anchor and target.is_file()
            headings = re.findall(
                r"(?m)^#+ (.*)", target.read_text("utf-8") if has_headings else ""
            )
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken_links.append(f"{page.name}: {path}#{anchor}")
    assert not broken_links, ", ".join(broken_links)


def test_example_commands_use_existing_options():
    for page, text in PAGES.items():
        for name, arguments in re.findall(r"(?m)(?:^|\| |bin/)diglot ([a-z]+) ([^|#\\\n]*)", text):
            if any(word.startswith("-") for word in arguments.split()):
                options = {word for word in shlex.split(arguments) if re.match(r"--?[a-z]", word)}
                assert options <= set().union(*get_option_names(COMMANDS[name])), page.name


@pytest.mark.parametrize(
    "name", ["transcribe", "identify", "segment", "align", "convert", "mixing"]
)
def test_the_reference_lists_every_option(name):
    documented = set(re.findall(r"`(--?[a-z-]+)", PAGES[ROOT / "docs/reference.md"]))
    assert [names for names in get_option_names(COMMANDS[name]) if not names & documented] == []


def test_every_dependency_has_a_documented_license():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    requirements = project["dependencies"] + [
        requirement
        for extra in extras.keys() - {"benchmark", "lint", "test"}
        for requirement in extras[extra]
    ]
    names = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    assert names <= set(re.findall(r"`([\w-]+)`", PAGES[ROOT / "docs/dependencies.md"]))
