"""Runs each page's Python blocks in order, and follows its links."""

import re
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import designs
import surrogates
import truss

ROOT = Path(__file__).parents[1]
PAGES = {page.relative_to(ROOT).as_posix(): page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))}


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", PAGES[page].read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_code_runs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "docs"}
    for block in blocks(page):
        exec(compile(block, page, "exec"), namespace)
    plt.close("all")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", PAGES[page].read_text(encoding="utf-8"))
    assert [target for target in targets if not (PAGES[page].parent / target).exists()] == []


@pytest.mark.parametrize("package", [truss, surrogates, designs])
def test_the_api_page_lists_every_public_name(package):
    listed = re.findall(r"`(\w+)`", PAGES["docs/api.md"].read_text(encoding="utf-8"))
    assert [name for name in package.__all__ if name not in listed or not getattr(package, name)] == []
