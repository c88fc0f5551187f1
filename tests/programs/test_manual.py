"""Every link between the manual's pages leads somewhere."""

import re

import pytest
from programs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    return re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose_of(page))


def test_every_link_leads_to_a_file_and_a_heading():
    links = [
        (page.name, page.parent / path if path else page, anchor)
        for page in PAGES
        for path, anchor in links_of(page)
    ]
    assert len(links) > 100
    broken = [
        (source, target.name, anchor)
        for source, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert broken == []


@pytest.mark.parametrize("page", PAGES[1:], ids=lambda page: page.name)
def test_the_readme_links_to_every_page(page):
    assert f"docs/{page.name}" in dict(links_of(PAGES[0]))
