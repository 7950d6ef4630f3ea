"""Turns measurements into the tables of docs/performance.md."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict

from chart import draw_chart

OURS = "StreamExecutor"
# A row's figures, by its name and then by their columns'.
Table = dict[str, dict[str, float]]


class Result(TypedDict):
    device: str
    # Whether it has every row, at the usual size.
    is_whole: bool
    # Their versions, by name.
    peers: dict[str, str]
    # For each peer, the rows in which its result is not ours.
    differences: dict[str, list[str]]
    table: Table


Results = dict[str, Result]

# The most that a row may take of its fastest peer's time, if not 1.03.
GPU_TARGETS = {"cumsum": 1.15, "softmax": 0.9, "nearest": 0.5}
CPU_TARGET = 1.15
OPENCL_TARGET = 1.3
FIRST_CALL_TARGETS = {"First call": 100, "From disk": 5}
LAUNCH_TARGET = 1.5
CLIFF = 2


def find_cliffs(sweep: Table) -> list[str]:
    return [name for name, row in sweep.items() if row[OURS] > CLIFF * row["Limit"]]


def spell(figure: float | None) -> str:
    if figure is None:
        return ""
    return f"{figure:,.0f}" if figure >= 999.5 else f"{figure:.3g}"


def mark(text: str, is_missed: bool) -> str:
    return f"**{text}**" if is_missed else text


def judge(ratio: float, target: float) -> str:
    return mark(f"{ratio:.2f}", ratio > target)


def lay_out(heads: list[str], rows: Iterable[list[str]]) -> str:
    lines = ["| " + " | ".join(cells) + " |" for cells in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]])


def list_peers(result: Result) -> list[str]:
    rows = result["table"].values()
    return [peer for peer in result["peers"] if any(peer in row for row in rows)]


def spell_peers(result: Result, name: str) -> list[str]:
    row, differences = result["table"][name], result["differences"]
    return [
        spell(row.get(peer)) + "†" * (name in differences.get(peer, []))
        for peer in list_peers(result)
    ]


def find_fastest(result: Result, name: str) -> float | None:
    row = result["table"][name]
    return min((row[peer] for peer in result["peers"] if peer in row), default=None)


def describe_executor(result: Result) -> str:
    rows = []
    for name, row in result["table"].items():
        ratio = row[OURS] / row["Driver"]
        bound = "at most" if "at most" in row else "at least"
        is_missed = ratio > row[bound] if bound == "at most" else ratio < row[bound]
        figures = [spell(row["Driver"]), spell(row[OURS])]
        verdict = [mark(f"{ratio:.3f}", is_missed), f"{bound} {row[bound]:g}"]
        rows.append([name, *figures, *verdict])
    return lay_out(["Cost", "Driver", OURS, "Ratio", "Target"], rows)


def describe_times(result: Result, target: str, part: str) -> str:
    table = result["table"]
    extras = [
        column
        for column in ("OpenCL", *(FIRST_CALL_TARGETS if target == "gpu" else ()))
        if any(column in row for row in table.values())
    ]
    rows = []
    for name, row in table.items():
        base, most = find_fastest(result, name), 1.0
        if part == "arrays" and target == "gpu":
            most = GPU_TARGETS.get(name, 1.03)
        elif part == "arrays" and "OpenMP" in row:
            base, most = row["OpenMP"], CPU_TARGET
        bounds: dict[str, float] = {}
        if part == "arrays" and target == "gpu":
            bounds = {"OpenCL": OPENCL_TARGET * row[OURS], **FIRST_CALL_TARGETS}
        cells = [name, spell(row[OURS]), *spell_peers(result, name)]
        cells.append(judge(row[OURS] / base, most) if base else "")
        for column in extras:
            figure = (
                row[column] if column == "OpenCL" else max(0, round(row[column], 1))
            )
            cells.append(mark(spell(figure), figure > bounds.get(column, figure)))
        rows.append(cells)
    return lay_out(["", OURS, *list_peers(result), "Ratio", *extras], rows)


def describe_sweep(result: Result) -> str:
    table, slow = result["table"], find_cliffs(result["table"])
    fastest = {name: find_fastest(result, name) or float("inf") for name in slow}
    missed = [name for name in slow if fastest[name] <= CLIFF * table[name]["Limit"]]
    behind = [name for name in slow if fastest[name] < table[name][OURS]]
    text = (
        f"Of {len(table)} cases, {len(slow)} take over twice their limit. A peer is "
        f"faster in {len(behind)} of those, and within twice it in {len(missed)}."
    )
    rows = [
        [
            name,
            spell(table[name]["Limit"]),
            mark(spell(table[name][OURS]), name in missed),
            *spell_peers(result, name),
        ]
        for name in behind
    ]
    heads = ["Case", "Limit", OURS, *list_peers(result)]
    return f"{text}\n\n{lay_out(heads, rows)}" if rows else text


def describe(target: str, results: Results) -> dict[str, str]:
    """Markdown for each part. What misses its target is bold."""
    texts = {}
    for part, result in results.items():
        if part == "executor":
            text = describe_executor(result)
        elif part == "sweep":
            text = describe_sweep(result)
        else:
            text = describe_times(result, target, part)
        versions = [f"{x} {result['peers'][x]}" for x in list_peers(result)]
        notes = ["; ".join([result["device"], *map(str.strip, versions)]) + "."]
        if "†" in text:
            notes.append("† Its result is over 0.2% from ours, which is checked.")
        if part == "arrays" and "executor" in results:
            notes += compare_with_launch(result["table"], results["executor"]["table"])
        texts[part] = f"{text}\n\n{' '.join(notes)}"
    return texts


def compare_with_launch(arrays: Table, executor: Table) -> list[str]:
    if "tiny_chain" not in arrays:
        return []
    ratio = 1000 * arrays["tiny_chain"][OURS] / executor["launch, us"]["Driver"]
    return [f"`tiny_chain` takes {judge(ratio, LAUNCH_TARGET)} bare launches."]


def write(docs: Path, target: str, results: Results, texts: dict[str, str]) -> None:
    """Replaces what lies between `<!-- gpu arrays -->`, say, and `<!-- end -->`."""
    page = docs / "performance.md"
    whole = page.read_text(encoding="utf-8")
    for part, text in texts.items():
        found = re.search(f"<!-- {target} {part} -->\n(.*?)<!-- end -->", whole, re.S)
        if not found:
            raise LookupError(f"{page} has no place for {target} {part}")
        whole = f"{whole[: found.start(1)]}{text}\n{whole[found.end(1) :]}"
    page.write_text(whole, encoding="utf-8")
    for part in results.keys() & {"arrays", "programs"}:
        table, peers = results[part]["table"], list_peers(results[part])
        ratios = {
            name: {peer: row[peer] / row[OURS] for peer in peers if peer in row}
            for name, row in table.items()
        }
        chart = draw_chart({name: x for name, x in ratios.items() if x}, peers)
        (docs / f"{target}-{part}.svg").write_text(chart, encoding="utf-8")
