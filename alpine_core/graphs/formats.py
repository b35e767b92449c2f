"""Which format a file is in: one that is read, one that is refused by its name, or else an edge list."""

import re
import warnings
from collections.abc import Callable
from textwrap import shorten

from alpine_core.errors import InputError, require
from alpine_core.graphs import parsers, xml_files
from alpine_core.graphs.listing import Listing

Parser = Callable[[str], Listing]

# Each format's parser if it is read, its suffixes, and a pattern for how its files start.
_FORMATS: dict[str, tuple[Parser | None, str, str | None]] = {
    "HTML": (None, ".html .htm", r"<!doctype html|<html"),
    "GraphML": (xml_files.list_xml, ".graphml", None),
    "GEXF": (xml_files.list_xml, ".gexf", None),
    "XML": (xml_files.list_xml, ".xml", r"<\?xml|<!|<graphml|<gexf"),
    "JSON": (parsers.list_json, ".json .cyjs", r'\{\s*"|\[\s*[\[{]'),
    "GML": (parsers.list_gml, ".gml", r'([a-z]\w*\s+("[^"]*"|[\d.]+)\s+)*graph\s*\['),
    "Pajek": (parsers.list_pajek, "", r"\*(vertices|network)\s"),
    "Matrix Market": (parsers.list_matrix_market, ".mtx", r"%+matrixmarket"),
    "DOT": (None, ".dot .gv", r'(strict\s+)?(di)?graph(\s+("[^"]*"|\w+))?\s*\{(?!\}|\'\w+\':)'),
    "TGF": (None, ".tgf", r"[01]( 1| [^\d\s].*)?\n(\d.*\n)+#\n"),
    "GDF": (None, ".gdf", r"nodedef>"),
    "DIMACS": (None, ".dimacs", r"(c( .*)?\n)*p (edge|col|sp|max|min) \d"),
    "UCINET DL": (None, ".dl", r"dl[\s,]+n\s*="),
    "LEDA": (None, ".gw .leda", r"leda\.graph"),
    "Netdraw VNA": (None, ".vna", r"\*(node|tie) data"),
    "Tulip": (None, ".tlp", r"\(tlp\s"),
    "Mermaid": (None, ".mmd", r"(graph|flowchart) (td|tb|bt|lr|rl)\b"),
    "graph6": (None, ".g6 .s6 .d6", r">>(di)?graph6<<|>>sparse6<<"),
    "SIF": (None, ".sif", None),
    "LGL": (None, ".lgl", None),
    "an adjacency list": (None, ".adjlist", None),
}
_BINARY = ".xlsx .xls .ods .gz .bz2 .xz .zip .npy .npz .mat .parquet .pkl .pickle .gpickle .gephi .cys"
_COMMENTS = re.compile(r"^[ \t]*(?:[#%]|//).*|\A/\*(?s:.*?)\*/", re.MULTILINE)


def format_of(suffix: str, text: str, table: bool) -> str | None:
    """The format that a suffix or the start of a text shows, or None for an edge list.

    A format that is not read is refused, unless the caller knows the file to be a `table` all the same.
    """
    advice = "is not read; save the graph as a CSV edge list or GraphML, uncompressed"
    require(suffix.lower() not in _BINARY.split(), f"a {suffix} file {advice}")
    start = text[:200_000].lstrip()
    starts = start, _COMMENTS.sub("", start).lstrip()
    for name, (parser, suffixes, pattern) in _FORMATS.items():
        opens = pattern and any(re.match(pattern, start, re.IGNORECASE) for start in starts)
        if opens or suffix.lower() in suffixes.split():
            require(parser or table, f"this is {name}, which {advice}")
            return name if parser else None
    return None


def list_format(name: str, text: str) -> Listing:
    """Parse `text`, and turn a failure into one line. The libraries raise errors of many types."""
    parser = _FORMATS[name][0]
    assert parser
    try:
        with warnings.catch_warnings(action="ignore"):  # they concern attributes, which are not used
            return parser(text)
    except InputError:
        raise
    except Exception as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
        cause = re.sub(r"at \((\d+), (\d+)\)", r"at line \1, column \2", cause)
        raise InputError(f"not valid {name}: {shorten(cause, 160)}") from None
