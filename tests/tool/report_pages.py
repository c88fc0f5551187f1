"""Made-up result files, and the text of the page that `hipperf report` makes from them."""

import json
from html.parser import HTMLParser

from hipperf.cli import main
from hipperf.report import charts, runs
from hipperf.results import reader


def row(name, nanoseconds=1000, program="p", **more):
    return {"name": name, "program": program, "real_time": nanoseconds, "time_unit": "ns"} | more


def case(axes, nanoseconds=1000, units=None, **more):
    """Returns a row with axes. Its name says nothing about them, so only the axes can be used."""
    name = "case-" + json.dumps([axes, more.get("program")]).encode().hex()
    return row(name, nanoseconds, axes=axes, axis_units=units or {}, metrics=[]) | more


def document(rows, platform="amd", **sections):
    context = {"hipperf_format": 1, "platform": platform, "device": {"name": "Model A"}}
    return {"context": context, "benchmarks": rows} | sections


def gather(*documents):
    files = [reader.from_document(one, "file") for one in documents]
    return runs.gather(files, files)


def charts_of(*documents):
    """Returns the charts that are drawn, and how many are left out."""
    return charts.choose(runs.all_cases(gather(*documents)))


def save(folder, *documents):
    paths = [folder / f"{number}.json" for number in range(len(documents))]
    for path, one in zip(paths, documents, strict=True):
        path.write_text(json.dumps(one))
    return list(map(str, paths))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.html = html
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts.append(text.strip())

    @property
    def text(self):
        return " ".join(filter(None, self.texts))

    @property
    def opening(self):
        """Returns what is above the first section."""
        return Page(self.html.partition("</h1>")[2].partition("<h2")[0].split("</nav>")[-1])

    def section(self, title):
        """Returns the part of the page under a heading, which is empty if there is none."""
        return Page(self.html.partition(f">{title}</h2>")[2].partition("<h2")[0])


def make_page(folder, *documents, options=(), code=0):
    """Returns the page, or None if the command wrote none."""
    page = folder / "page.html"
    assert main(["report", *save(folder, *documents), "-o", str(page), *options]) == code
    return Page(page.read_text()) if page.exists() else None
