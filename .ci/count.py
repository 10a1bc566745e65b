"""Prints how many tests passed, failed and were skipped in a folder of JUnit reports."""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags else "passed"


counts = Counter(
    outcome(case)
    for report in Path(sys.argv[1]).glob("*.xml")
    for case in ElementTree.parse(report).iter("testcase")
)
print(counts["passed"], counts["failed"], counts["skipped"])
