"""Times the same work at growing sizes, and through each interface. The cost of a step or an element should stay flat."""

import contextlib
import json
import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import rig
from rig import REENACT, medians, reenact, run, timed

HERE = Path(__file__).resolve().parent
ELEMENTS = [500, 5000, 50000]
#: More steps than this are recorded through the command line alone.
MOST_STEPS_ELSEWHERE = 1000
Tool = Callable[..., object]


@contextlib.contextmanager
def mcp() -> Iterator[Tool]:
    """Gives a function that calls a tool of a running server."""
    with subprocess.Popen([REENACT, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(method: str, params: object, **identity: int) -> None:
            print(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **identity}), file=server.stdin, flush=True)

        def ask(method: str, params: object) -> object:
            send(method, params, id=1)
            result = json.loads(server.stdout.readline())["result"]
            assert not result.get("isError"), result
            return result

        ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}})
        send("notifications/initialized", {})
        yield lambda name, **arguments: ask("tools/call", {"name": f"browser_{name}", "arguments": arguments})


@contextlib.contextmanager
def viewer() -> Iterator[None]:
    """Keeps the viewer open in a second browser."""
    watch = ["node", HERE / "watch.mjs", reenact("view", "--print-only")["url"]]
    with subprocess.Popen(watch, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as watcher:
        watcher.stdout.readline()
        yield


def table(elements: int, verb: str) -> str:
    """A row is six elements."""
    rows = (f"<tr><td><input type=checkbox><td>Order {n}<td><button id=b{n}>{verb}</button>" for n in range(elements // 6))
    Path("table.html").write_text(f"<!doctype html><table>{''.join(rows)}</table>")
    return "table.html"


def elements(_names: list[str], runs: int) -> None:
    with rig.serving_folder(Path.cwd()) as site, mcp() as tool:
        for count in ELEMENTS:
            reenact("navigate", f"{site}/{table(count, 'Remove')}?{count}")
            snapshots = medians(runs, lambda: run(REENACT, "snapshot"), lambda: tool("snapshot"))
            reenact("record-start")
            reenact("click", f"#b{count // 12}")
            reenact("record-stop", "--output", "table.zip")
            [same] = medians(runs, lambda: reenact("replay", "table.zip", "--no-evidence", "--strict"))
            table(count, "Delete")
            [healed] = medians(runs, lambda: reenact("replay", "table.zip", "--no-evidence", "--cache", f"{os.urandom(4).hex()}.db"))
            times = dict(zip(["snapshot", "snapshot through MCP", "whole replay", "whole replay with a heal"], [*snapshots, same, healed]))
            print(f"| {count:,} elements | ms: {', '.join(f'{work} {time:,.0f}' for work, time in times.items())} | | | |", flush=True)
        print(f"| Daemon's peak memory after that | {rig.daemon_peak():.0f} MB | | | |")
        reenact("daemon", "stop")


def steps(_names: list[str], _runs: int) -> None:
    Path("count.html").write_text('<!doctype html><button id="go" onclick="out.textContent++">Count</button><p id="out">0</p>')
    os.environ["REENACT_PLAYWRIGHT"] = str(rig.ROOT)

    def recorded(click: Callable[[], object], stop: Callable[[], object] = lambda: reenact("record-stop", "--output", "long.zip")) -> dict[str, float]:
        reenact("navigate", f"{site}/count.html")
        reenact("record-start")
        return {"record": timed(click), "seal with report": timed(stop)}

    def batch() -> None:
        reenact("--no-narration-delay", "batch", stdin="click #go\n" * count)

    def row(interface: str, times: dict[str, float]) -> None:
        costs = ", ".join(f"{work} {time / count:.3g}" for work, time in times.items())
        print(f"| {count:,} steps, {interface} | ms a step: {costs}; daemon's peak {rig.daemon_peak():.0f} MB | | | |", flush=True)
        reenact("daemon", "stop")

    with rig.serving_folder(Path.cwd()) as site:
        for count in map(int, os.environ.get("STEPS", "100 1000 10000").split()):
            times = recorded(batch)
            times["verify"] = timed(lambda: reenact("verify", "long.zip"))
            times["replay"] = timed(lambda: reenact("replay", "long.zip", "--no-evidence"))
            times["export"] = timed(lambda: reenact("export", "dataset", "long.zip", "--output", f"set-{count}"))
            row("command line", times)
            if count > MOST_STEPS_ELSEWHERE:
                continue
            with mcp() as tool:
                times = recorded(lambda: [tool("click", target="#go") for _ in range(count)], lambda: tool("record_stop", output="long.zip"))
                times["verify"] = timed(lambda: tool("verify", bundles=["long.zip"]))
                times["replay"] = timed(lambda: tool("replay", inputs=["long.zip"], no_evidence=True))
            row("MCP", times)
            with viewer():
                row("viewer open", recorded(batch))
            reenact("-e", "0")
            loop = f"for (let n = 0; n < {count}; n++) await page.click('#go')"
            row("-e", recorded(lambda: reenact("--timeout", "600000", "-e", loop)))
