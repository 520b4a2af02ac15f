"""Writes a benchmark's table into docs/benchmarks.md, with the command and the hardware."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

PAGE_PATH = Path(__file__).resolve().parents[1] / "docs/benchmarks.md"


def describe_hardware() -> str:
    """Return the processor model and the core count."""
    cpuinfo_path = Path("/proc/cpuinfo")
    match = re.search(r"model name\s*: (.*)", cpuinfo_path.read_text()) if cpuinfo_path.exists() else None
    return f"{match[1] if match else platform.processor()}, {os.cpu_count()} cores"


def write_table(name: str, command: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table of `header` and `rows`, and store it with `command` in the page's `<!-- name -->` block.

    A cell that is None is left empty. If the page has no such block, one is appended.
    """
    lines = [header, ["---"] * len(header), *rows]
    table = "".join("| " + " | ".join("" if cell is None else str(cell) for cell in line) + " |\n" for line in lines)
    print(table)
    block = f"<!-- {name} -->\n{table}\n`{command}` on {describe_hardware()}.\n<!-- /{name} -->"
    page = PAGE_PATH.read_text(encoding="utf-8") if PAGE_PATH.exists() else "# Benchmarks\n"
    page, match_count = re.subn(f"<!-- {name} -->.*?<!-- /{name} -->", lambda _: block, page, flags=re.DOTALL)
    PAGE_PATH.write_text(page if match_count else f"{page}\n{block}\n", encoding="utf-8")
