#!/usr/bin/env python3
"""Times `reenact export dataset` beside a Python script that writes the same frames and elements with pyarrow.

    cargo build --release && .venv/bin/python benches/export.py RECORDING.zip

The recording's steps are repeated, with their real frames and outlines, to make 10,000: once as one bundle, and once
in bundles of 25. Reenact's times include verifying the bundles and building every column; the script checks nothing, and writes
only the largest columns. The files are in the page cache for both. Needs GNU time.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from verify import measure, seal

PEER = """
import itertools, json, sys, zipfile, pyarrow as pa, pyarrow.parquet as pq
box = pa.struct([(side, pa.float64()) for side in "xywh"])
element = pa.struct([(key, pa.string()) for key in ["role", "name", "tag", "value"]] + [("box", box)])
schema = pa.schema({"step": pa.string(), "before": pa.binary(), "after": pa.binary(), "elements": pa.list_(element)})
def rows():
    for archive in map(zipfile.ZipFile, sys.argv[1:]):
        for line in archive.open("timeline.jsonl"):
            row = {key: archive.read(name) for key, name in json.loads(line)["files"].items()}
            nodes = json.loads(row.get("page", "{}")).get("nodes", [])
            yield row | {"elements": [node | {"box": dict(zip("xywh", node["rect"]))} for node in nodes if node["rect"][1] < 720]}
with pq.ParquetWriter("out/peer.parquet", schema, compression={"elements": "snappy"}, use_dictionary=False) as writer:
    stream = rows()
    while batch := list(itertools.islice(stream, 100)):
        writer.write_table(pa.Table.from_pylist(batch, schema))
"""


def repeated(recording: zipfile.ZipFile, steps: int) -> Iterator[tuple[str, bytes]]:
    """Each round has files of its own, shared between its steps as they were in the recording."""
    entries = [json.loads(line) for line in recording.open("timeline.jsonl")]
    timeline, names = [], {}
    for number, entry in zip(range(1, steps + 1), itertools.cycle(entries)):
        if entry["number"] == 1:
            names = {}
        cited = {key: old for key, old in entry["files"].items() if key != "attachments"}
        for key, old in cited.items():
            if old not in names:
                names[old] = str(Path(old).with_stem(os.urandom(16).hex()))
                content = recording.read(old)
                yield names[old], json.dumps(json.loads(content) | {"number": number}).encode() if key == "step" else content
        timeline.append(json.dumps(entry | {"number": number, "files": {key: names[old] for key, old in cited.items()}}) + "\n")
    yield "manifest.json", json.dumps(json.loads(recording.read("manifest.json")) | {"steps": steps}).encode()
    yield "timeline.jsonl", "".join(timeline).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recording", type=zipfile.ZipFile, help="a bundle with no uploads or downloads")
    parser.add_argument("--reenact", type=Path, default=Path(__file__).parent.parent / "target/release/reenact")
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is given")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        key = folder / "key"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        export = [options.reenact.resolve(), "export", "dataset", "--key", key, "--output", "out"]
        commands = {
            "Python and pyarrow": [sys.executable, "-c", PEER],
            "parquet": export,
            "jsonl": [*export, "--format", "jsonl"],
            "mind2web": [*export, "--format", "mind2web"],
            "parquet, --mask all": [*export, "--mask", "all"],
        }
        print("| Input | Export | Steps a second | Ratio to the script | Peak memory |\n|---|---|---|---|---|")
        for count in [1, options.steps // 25]:
            each = options.steps // count
            bundles = [seal(folder / f"{index}.zip", repeated(options.recording, each), key) for index in range(count)]
            label = f"{count} x {each:,} steps, {sum(bundle.stat().st_size for bundle in bundles) / 1e6:,.0f} MB"
            peer = None
            for title, command in commands.items():
                runs = [measure([*command, *bundles], folder) for _ in range(options.runs)]
                seconds, peak = statistics.median(run[0] for run in runs), max(run[1] for run in runs)
                peer = peer or seconds
                print(f"| {label} | {title} | {count * each / seconds:,.0f} | {peer / seconds:.1f}x | {peak:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
