#!/usr/bin/env python3
"""Times `reenact verify` beside `unzip` plus `sha256sum -c`, on one large bundle and on many small ones.

    cargo build --release && benches/verify.py

The bundles are synthetic: random bytes for frames, and JSON of a real step's and outline's size. They are written
from docs/bundle-format.md and signed by ssh-keygen. The stock tools check no signature here, and the files are in the
page cache for both. Needs GNU time, and free disk space of about twice the large bundle's size.
"""

import argparse
import hashlib
import json
import random
import shutil
import statistics
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

FRAME_BYTES = 60_000
AT = "2026-01-01T00:00:00Z"
VIEWPORT = {"width": 1280, "height": 720, "scale": 1}
STOCK = 'for zip; do out=out/${zip##*/}; unzip -q "$zip" -d "$out"; (cd "$out"; sha256sum --quiet -c SHA256SUMS); done'


def files(steps: int, rng: random.Random) -> Iterator[tuple[str, bytes]]:
    """Each step brings one new frame, since the frame before it is the one after the last."""
    timeline, before = [], None
    for number in range(1, steps + 1):
        step_file, page, frame = (
            f"{folder}/{rng.randbytes(16).hex()}.{extension}"
            for folder, extension in [("steps", "json"), ("pages", "json"), ("frames", "jpg")]
        )
        shared = {"number": number, "at": AT, "actor": "agent", "outcome": "ok"}
        url = f"https://shop.example/{rng.randbytes(12).hex()}"
        requests = [{"method": "GET", "url": f"{url}/{i}", "resource": "fetch", "at": AT} for i in range(15)]
        step = shared | {"action": {"kind": "reload"}, "duration_ms": 9, "narration": "Reloaded", "page": 1}
        step |= {"url": url, "url_after": url, "viewport": VIEWPORT, "effects": {"requests": requests}}
        nodes = [{"depth": 3, "role": "link", "name": rng.randbytes(6).hex(), "rect": [i, i, 90, 20]} for i in range(150)]
        yield step_file, json.dumps(step).encode()
        yield page, json.dumps({"nodes": nodes}).encode()
        yield frame, rng.randbytes(FRAME_BYTES)
        cited = {"step": step_file, "before": before or frame, "after": frame, "page": page}
        timeline.append(json.dumps(shared | {"kind": "reload", "files": cited}) + "\n")
        before = frame
    manifest = dict.fromkeys(["id", "name", "operator", "tool"], "bench")
    manifest |= {"format_version": 1, "kind": "recording", "steps": steps, "complete": True, "viewport": VIEWPORT}
    manifest |= {"browser": dict.fromkeys(["product", "user_agent", "locale", "time_zone"], "")}
    yield "manifest.json", json.dumps(manifest | {"started_at": AT, "ended_at": AT}).encode()
    yield "timeline.jsonl", "".join(timeline).encode()


def write_bundle(path: Path, steps: int, key: Path) -> Path:
    return seal(path, files(steps, random.Random(path.name)), key)


def seal(path: Path, contents: Iterator[tuple[str, bytes]], key: Path) -> Path:
    with zipfile.ZipFile(path, "w", compresslevel=2) as archive:
        lines = []
        for name, content in contents:
            archive.writestr(name, content, zipfile.ZIP_STORED if name.endswith(".jpg") else zipfile.ZIP_DEFLATED)
            lines.append(f"{hashlib.sha256(content).hexdigest()}  {name}\n")
        sums = "".join(lines).encode()
        sign = ["ssh-keygen", "-q", "-Y", "sign", "-f", str(key), "-n", "reenact-bundle"]
        archive.writestr("SHA256SUMS", sums, zipfile.ZIP_DEFLATED)
        archive.writestr("SHA256SUMS.sig", subprocess.check_output(sign, input=sums))
    return path


def measure(command: list[str | Path], folder: Path) -> tuple[float, float]:
    """Seconds, and peak resident megabytes. A child of Python's would count Python's own memory too."""
    (folder / "out").mkdir()
    start = time.perf_counter()
    subprocess.run(["time", "-f", "%M", "-o", "peak", *command], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - start
    shutil.rmtree(folder / "out")
    return seconds, int((folder / "peak").read_text()) * 1024 / 1e6


def compare(label: str, bundles: list[Path], verify: list[str | Path], folder: Path, runs: int) -> None:
    ours, stock = [], []
    for _ in range(runs):
        ours.append(measure([*verify, *bundles], folder))
        stock.append(measure(["sh", "-ec", STOCK, "sh", *bundles], folder))
    our_time, stock_time = (statistics.median(seconds for seconds, _ in side) for side in (ours, stock))
    size = sum(bundle.stat().st_size for bundle in bundles) / 1e6
    peak = max(megabytes for _, megabytes in ours)
    print(f"| {label}, {size:,.0f} MB | {our_time:.2f} s | {stock_time:.2f} s | {stock_time / our_time:.1f}x | {peak:.0f} MB |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--reenact", type=Path, default=Path(__file__).parent.parent / "target/release/reenact")
    parser.add_argument("--megabytes", type=int, default=2000, help="of frames in the large bundle")
    parser.add_argument("--bundles", type=int, default=1000, help="how many small bundles, of 8 steps each")
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is given")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        key = folder / "key"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        (folder / "signers").write_text("bench " + key.with_suffix(".pub").read_text())
        verify = [options.reenact.resolve(), "verify", "--signers", "signers"]
        print("| Input | reenact verify | unzip + sha256sum -c | Ratio | Peak memory |\n|---|---|---|---|---|")
        steps = options.megabytes * 10**6 // FRAME_BYTES
        large = write_bundle(folder / "large.zip", steps, key)
        compare(f"1 bundle of {steps:,} steps", [large], verify, folder, options.runs)
        large.unlink()
        small = [write_bundle(folder / f"{number}.zip", 8, key) for number in range(options.bundles)]
        compare(f"{len(small):,} bundles", small, verify, folder, options.runs)


if __name__ == "__main__":
    main()
