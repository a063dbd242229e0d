"""The `xml` workload: six fields of each sale, from XML to CSV."""

from __future__ import annotations

import csv
from itertools import islice
from pathlib import Path
from xml.sax.saxutils import escape

from lxml import etree

from peers import KEPT

ROWS = 300_000


def make(folder: Path) -> None:
    with (
        (folder / "sales.csv").open(encoding="utf-8", newline="") as sales,
        (folder / "sales.xml").open("w", encoding="utf-8") as out,
    ):
        out.write('<?xml version="1.0" encoding="UTF-8"?>\n<sales>\n')
        for sale in islice(csv.DictReader(sales), ROWS):
            values = "".join(f"<{name}>{escape(value)}</{name}>" for name, value in sale.items())
            out.write(f"<sale>{values}</sale>\n")
        out.write("</sales>\n")


def lxml_xml(i: Path, o: Path) -> None:
    """Streams the sales, and lets libxml2 pick their children, which come in the order of `KEPT`."""
    with (o / "out.csv").open("w", encoding="utf-8", newline="") as out:
        rows = csv.writer(out, lineterminator="\n")
        rows.writerow(KEPT)
        for _, sale in etree.iterparse(i / "sales.xml", tag="sale"):
            rows.writerow([value.text for value in sale.iterchildren(*KEPT)])
            sale.clear()
