#!/usr/bin/env python3
"""Times Reenact beside Playwright and agent-browser on one browser build, and prints medians and ratios. Linux only.

    make bench                                 everything
    benches/peers/compare.py replay --runs 3   one part
    STEPS="100 1000" benches/peers/compare.py steps
"""

import argparse
import contextlib
import json
import os
import shutil
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import flows
import growth
import rig
from rig import AGENT_BROWSER, PLAYWRIGHT_CLI, REENACT, medians, reenact, run, timed

HERE = Path(__file__).resolve().parent
STEADY_RUNS = 50


def row(work: str, ours: float, peer: str, theirs: float, unit: str = "ms") -> None:
    print(f"| {work} | {ours:,.1f} {unit} | {peer} | {theirs:,.1f} {unit} | {theirs / ours:.2f}x |", flush=True)


def record(name: str, steps: list[flows.Step]) -> None:
    """Writes NAME.json, and NAME.zip from a run of it, which also warms the application."""
    Path(f"{name}.json").write_text(json.dumps({"title": name, "steps": steps}))
    reenact("replay", f"{name}.json", "--output", f"{name}.zip")


def replay(names: list[str], runs: int) -> None:
    playwright = ["node", HERE / "playwright-flow.mjs"]
    for name in names:
        signed, traced, bare, untraced = medians(
            runs,
            lambda: reenact("replay", f"{name}.zip", "--strict", "--output", "run.zip"),
            lambda: run(*playwright, f"{name}.json", "trace.zip"),
            lambda: reenact("replay", f"{name}.zip", "--strict", "--no-evidence"),
            lambda: run(*playwright, f"{name}.json"),
        )
        row(f"Replay {name} with evidence", signed, "Playwright, tracing", traced)
        row(f"Replay {name}, no evidence", bare, "Playwright", untraced)
        row(f"Bundle of {name}", Path("run.zip").stat().st_size / 1e6, "Playwright's trace", Path("trace.zip").stat().st_size / 1e6, "MB")


def endpoint(names: list[str], runs: int) -> None:
    """Playwright through the CDP endpoint, against Playwright alone. Both start and end a browser inside the time."""
    playwright = ["node", HERE / "playwright-flow.mjs"]

    def through(name: str, recording: bool) -> None:
        url = reenact("cdp-url")["url"]
        if recording:
            reenact("record-start")
        run("node", HERE / "playwright-connected.mjs", f"{name}.json", url)
        if recording:
            reenact("record-stop", "--output", "run.zip")
        reenact("daemon", "stop")

    for name in names:
        recorded, traced, passed, alone = medians(
            runs,
            lambda: through(name, recording=True),
            lambda: run(*playwright, f"{name}.json", "trace.zip"),
            lambda: through(name, recording=False),
            lambda: run(*playwright, f"{name}.json"),
        )
        row(f"Playwright on {name} through the endpoint, recording", recorded, "Playwright, tracing", traced)
        row(f"Playwright on {name} through the endpoint", passed, "Playwright", alone)


def batch(_names: list[str], runs: int) -> None:
    verbs = {"navigate": "open", "change": "fill", "click": "click", "keyDown": "press", "waitForElement": "wait"}
    steps = [step for step in json.loads(Path("todomvc.json").read_text())["steps"] if step["type"] in verbs]
    words = [[verbs[step["type"]], *step.get("selectors", [[]])[0], *(step[key] for key in ["url", "value", "key"] if key in step)] for step in steps]
    # Its click does not scroll to its target.
    words = [line for command in words for line in ([["scrollintoview", command[1]], command] if command[0] == "click" else [command])]
    ours, theirs = medians(
        runs,
        lambda: reenact("replay", "todomvc.zip", "--no-evidence"),
        lambda: (run(AGENT_BROWSER, "batch", "--bail", stdin=json.dumps(words)), run(AGENT_BROWSER, "close")),
    )
    row("Replay todomvc, no evidence", ours, "agent-browser batch", theirs)


def links(count: int) -> str:
    items = "".join(f'<li><a href="/item/{number}">Item {number}</a></li>' for number in range(count))
    Path(f"links-{count}.html").write_text(f'<!doctype html><button id="go">Go</button><ul>{items}</ul>')
    return f"links-{count}.html"


def commands(_names: list[str], runs: int) -> None:
    with rig.serving_folder(Path.cwd()) as site:
        small, large = f"{site}/{links(10)}", f"{site}/{links(5000)}"
        firsts: list[list[float]] = [[], []]
        for _ in range(runs):
            reenact("daemon", "stop")
            run(AGENT_BROWSER, "close")
            firsts[0].append(timed(lambda: reenact("navigate", small)))
            firsts[1].append(timed(lambda: run(AGENT_BROWSER, "open", small)))
        ours, theirs = (sorted(times)[runs // 2] for times in firsts)
        row("First navigate", ours, "agent-browser", theirs)
        ours, theirs = medians(runs * 10, lambda: run(REENACT, "click", "#go"), lambda: run(AGENT_BROWSER, "click", "#go"))
        row("One click, warm", ours, "agent-browser", theirs)
        for program, verb in [(REENACT, "navigate"), (AGENT_BROWSER, "open"), (PLAYWRIGHT_CLI, "open")]:
            run(program, verb, large)
        ours, *theirs_each = medians(runs, *(lambda program=program: run(program, "snapshot") for program in [REENACT, AGENT_BROWSER, PLAYWRIGHT_CLI]))
        for peer, theirs in zip(["agent-browser", "Playwright's CLI"], theirs_each):
            row("Snapshot of 5,000 links", ours, peer, theirs)
        print(f"| Daemon's peak memory after that | {rig.daemon_peak():.0f} MB | | | |")
        for program in [AGENT_BROWSER, PLAYWRIGHT_CLI]:
            run(program, "close")
        with ThreadPoolExecutor(8) as pool:
            together = timed(lambda: list(pool.map(lambda number: reenact("--session", f"s{number}", "navigate", small), range(8))))
        print(f"| First navigate of 8 sessions at once | {together:,.0f} ms | | | |")


def jobs(_names: list[str], _runs: int) -> None:
    Path("suite").mkdir()
    for number in range(20):
        shutil.copy("todomvc.zip", f"suite/{number}.zip")
    os.environ.update(COPIES="20", FLOW=str(Path("todomvc.json").resolve()))
    Path("playwright.config.mjs").write_text(f"export default {json.dumps({'testDir': str(HERE), 'outputDir': str(Path('traces').resolve())})}")
    runner = [rig.ROOT / "node_modules/.bin/playwright", "test", "--workers", "2", "--trace", "on"]
    ours, theirs = medians(1, lambda: reenact("replay", "suite", "--jobs", "2", "--output", "runs"), lambda: run(*runner))
    row("20 bundles, 2 jobs", ours, "Playwright's runner, tracing", theirs)


def steady(names: list[str], _runs: int) -> None:
    for name in names:
        runs = reenact("replay", *[f"{name}.zip"] * STEADY_RUNS, "--strict", "--no-evidence")["runs"]
        print(f"| {name} replayed {STEADY_RUNS} times | {sum(one['status'] == 'passed' for one in runs)} passed | | | |", flush=True)


PARTS = {part.__name__: part for part in [replay, endpoint, batch, commands, jobs, steady, growth.elements, growth.steps]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--flows", nargs="*", default=["todomvc", "django", "sqlite_web"])
    arguments = parser.parse_args()
    rig.install()
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.chdir(stack.enter_context(tempfile.TemporaryDirectory())))
        rig.use_one_browser()
        stack.callback(lambda: [reenact("--session", session.name, "daemon", "stop") for session in Path("home/sessions").glob("*")])
        with contextlib.closing(sqlite3.connect("parts.db")) as database:
            database.execute("create table notes (text)")
        sites = {
            "todomvc": lambda: rig.serving_folder(rig.PEERS / "todomvc/package"),
            "django": lambda: rig.serving(lambda port: [str(rig.ROOT / "fixtures/admin_site.py"), str(port)], rig.ROOT / ".tools/django-5.2"),
            "sqlite_web": lambda: rig.serving(lambda port: [str(rig.PEERS / "sqlite-web/bin/sqlite_web"), "-x", "-p", str(port), "parts.db"], rig.PEERS / "sqlite-web"),
        }
        for name in arguments.flows:
            record(name, getattr(flows, name)(stack.enter_context(sites[name]())))
        print("| Work | Reenact | Peer | Its figure | Ratio |\n|---|---|---|---|---|")
        for part in arguments.parts or PARTS:
            PARTS[part](arguments.flows, arguments.runs)


if __name__ == "__main__":
    main()
