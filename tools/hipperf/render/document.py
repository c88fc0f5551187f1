"""What a judging command has to say, apart from any format.

A command builds one Document, and a renderer turns it into text, Markdown, JUnit or a page:

    table = Table([Column("Case"), Column("Change", Kind.NUMBER)], [Row(["copy", "+9%"])], "cases")
    Document("Comparison", verdict, [Section([table])], data=lambda: {"cases": ["copy"]})

Every text is plain, and the renderers escape it. A page sets `words in backticks` as code, except
in commands and the cells of a table. Put the worst rows first, because Markdown drops the last
ones if it must.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple

from hipperf.verdict import Verdict

Tone = Literal["", "ok", "warn", "bad"]


class Kind(Enum):
    """What the cells of a column hold. Only a page has room for marks and bars."""

    TEXT = auto()
    NUMBER = auto()
    MARK = auto()
    BAR = auto()


class Column(NamedTuple):
    title: str
    kind: Kind = Kind.TEXT


class Cell(NamedTuple):
    """A text that a page colours. In a column of marks, it is one sign for a check's outcome."""

    text: str
    tone: Tone = ""
    hint: str = ""  # shown under the pointer
    share: float = 0  # a bar behind the text fills this much of the cell, up to 1

    def __str__(self) -> str:
        return self.text


class Bar(NamedTuple):
    """A cell that draws a change. Places go from -1 to 1, where 0 is no change."""

    dot: float
    line: tuple[float, float] | None
    band: float  # how far the grey band reaches on each side of 0


@dataclass(frozen=True)
class Row:
    cells: Sequence[str | Cell | Bar]
    tone: Tone = ""
    notes: Sequence[str] = ()
    command: str = ""  # a shell command that measures the finding again
    is_folded: bool = False  # a page shows it on a click, and the other formats leave it out
    evidence: Callable[[], Sequence["Block"]] = tuple  # a page shows these side by side under it


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    rows: Sequence[Row]
    noun: str  # what the rows are, in the plural, for Markdown to say what it dropped
    footer: Sequence[str] = ()  # stands in for the folded rows where they are left out
    is_searchable: bool = False  # a page shows every row, in a box that searches and sorts

    @property
    def open_rows(self) -> list[Row]:
        return [row for row in self.rows if not row.is_folded]

    @property
    def text_columns(self) -> list[Column]:
        return [column for column in self.columns if column.kind in (Kind.TEXT, Kind.NUMBER)]

    def texts(self, row: Row) -> list[str]:
        """Returns the row's cells in the `text_columns`."""
        pairs = zip(self.columns, row.cells, strict=True)
        return [str(cell) for column, cell in pairs if column.kind in (Kind.TEXT, Kind.NUMBER)]


@dataclass(frozen=True)
class Lines:
    """Sentences, or the items of a list if there is a caption. A terminal omits the caption."""

    texts: Sequence[str]
    caption: str = ""
    prefix: str = ""  # begins each line on a terminal, for scripts to grep
    is_remark: bool = False  # a page shows the sentences in grey


@dataclass(frozen=True)
class Card:
    """A finding that takes several lines."""

    headline: str
    lines: Sequence[str]
    tone: Tone = ""
    command: str = ""
    key: str = ""  # by which the page's script finds the card


@dataclass(frozen=True)
class Cards:
    cards: Sequence[Card]
    noun: str
    indent: int = 2  # of a card's lines on a terminal


@dataclass(frozen=True)
class Banner:
    """An answer or a warning that no reader may miss."""

    sentence: str
    tone: Tone
    notes: Sequence[str] = ()


class LegendEntry(NamedTuple):
    text: str
    colour: str  # as in CSS
    dashes: Sequence[float] = ()  # the lengths of the line's dashes and gaps


@dataclass(frozen=True)
class Picture:
    svg: str  # goes into the page as it is, so whatever draws it must escape users' text
    caption: str = ""
    legend: Sequence[LegendEntry] = ()
    is_small: bool = False  # two fit side by side, and one fits a phone


@dataclass(frozen=True)
class Fold:
    """Blocks under a title, which a click hides or shows."""

    title: str
    blocks: Sequence["Block"]
    is_open: bool = True
    is_plain: bool = False  # the title is a sentence, and is not set in bold


@dataclass(frozen=True)
class Widget:
    """A part of a page that has scripts. The paths are within this package."""

    template: str
    style: str
    scripts: Sequence[str]
    data: Callable[[], object]  # the scripts find it as JSON in the element #data


# Every format shows the first three, and only a page shows the others.
Block = Lines | Table | Cards | Banner | Picture | Fold | Widget


@dataclass(frozen=True)
class Section:
    blocks: Sequence[Block]
    title: str = ""
    is_page_only: bool = False  # such as a legend, or a further view of the same findings


class Records(NamedTuple):
    """The rows of a CSV file."""

    columns: Sequence[str]
    rows: Iterable[Mapping[str, object]]


class Gauge(NamedTuple):
    """A metric for Prometheus. Of samples with equal labels, only the least is written."""

    name: str
    help: str
    samples: Iterable[tuple[Mapping[str, object], float]]  # the labels and the value


@dataclass(frozen=True)
class Document:
    title: str
    verdict: Verdict
    sections: Sequence[Section]
    data: Callable[[], Mapping[str, object]]  # what --format json writes
    records: Callable[[], Records] = lambda: Records((), ())  # what --format csv writes
    notes: Sequence[str] = ()  # what a reader of the verdict must know; they stand next to it
    is_complete: bool = False  # for --all: Markdown drops nothing, even if it is then too long
    gauges: Callable[[], Iterable[Gauge]] = tuple  # what --format prometheus writes

    @property
    def text_sections(self) -> Iterator[Section]:
        return (section for section in self.sections if not section.is_page_only)
