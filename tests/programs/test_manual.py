"""The manual's links and paths lead somewhere, and so do the code's references to the manual."""

import re

import pytest
from programs import ROOT

README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
CODE_FOLDERS = ["cmake", "hit", "include", "perftests", "platforms", "src", "tests", "tools"]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    return [
        ((page.parent / path).resolve() if path else page, anchor)
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose_of(page))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        (target, anchor)
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) - {target for target, _ in links_of(README)} == set()


def test_every_source_path_in_the_manual_exists():
    pattern = rf"`((?:{'|'.join(CODE_FOLDERS)})/[\w./]*)`"
    paths = {path for page in PAGES[2:] for path in re.findall(pattern, prose_of(page))}
    paths.remove("perftests/memcpy/hipPerfExample.cpp")  # the reader makes these two
    paths.remove("perftests/memory/rows.cpp")
    assert len(paths) > 10
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_every_page_that_the_code_names_exists():
    files = (file for folder in CODE_FOLDERS for file in (ROOT / folder).rglob("*.*"))
    texts = (file.read_text() for file in files if file.suffix in {".cmake", ".cpp", ".h", ".py"})
    paths = {path for text in texts for path in re.findall(r"docs/[a-z/-]+\.md", text)}
    assert len(paths) > 5
    assert [path for path in paths if not (ROOT / path).exists()] == []
