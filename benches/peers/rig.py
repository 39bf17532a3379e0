"""Installs the peers, serves the applications, and times commands."""

import contextlib
import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PEERS = ROOT / ".tools/peers"
REENACT = os.environ.get("REENACT", str(ROOT / "target/release/reenact"))
AGENT_BROWSER = str(PEERS / "agent-browser/package/bin/agent-browser-linux-x64")
PLAYWRIGHT_CLI = str(PEERS / "cli/node_modules/.bin/playwright-cli")


def run(*command: str | Path, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def reenact(*arguments: str | Path, stdin: str = "") -> dict[str, Any]:
    return json.loads(run(REENACT, "--json", *arguments, stdin=stdin))


def install() -> None:
    PEERS.mkdir(parents=True, exist_ok=True)
    for name, version in [("todomvc", "0.1.1"), ("agent-browser", "0.41.2")]:
        if not (PEERS / name).exists():
            run("npm", "pack", "--pack-destination", PEERS, f"{name}@{version}")
            with tarfile.open(PEERS / f"{name}-{version}.tgz") as archive:
                archive.extractall(PEERS / name, filter="data")
    Path(AGENT_BROWSER).chmod(0o755)
    if not Path(PLAYWRIGHT_CLI).exists():
        run("npm", "install", "--prefix", PEERS / "cli", "@playwright/cli")
    if not (PEERS / "sqlite-web").exists():
        run(ROOT / ".venv/bin/pip", "install", "--target", PEERS / "sqlite-web", "sqlite-web")


def use_one_browser() -> None:
    """Points every runner at the same build, and keeps their state in the current folder."""
    browser = os.environ.get("REENACT_BROWSER") or shutil.which("chromium-headless-shell") or sys.exit("Install chromium-headless-shell.")
    os.environ.update(REENACT_BROWSER=browser, REENACT_HOME=str(Path("home").resolve()), REENACT_SECRET_PASSWORD="fixture-Pw-5820")
    os.environ.update(AGENT_BROWSER_EXECUTABLE_PATH=browser, AGENT_BROWSER_SESSION=f"bench-{os.getpid()}")
    options = {"executablePath": browser, "chromiumSandbox": os.geteuid() != 0}
    Path(".playwright").mkdir()
    Path(".playwright/cli.config.json").write_text(json.dumps({"browser": {"browserName": "chromium", "launchOptions": options}}))


@contextlib.contextmanager
def serving(command: Callable[[int], list[str]], python_path: Path = ROOT) -> Iterator[str]:
    """Runs a Python server on a free loopback port, and gives its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {"PYTHONPATH": str(python_path), "TMPDIR": os.getcwd()}
    server = subprocess.Popen([sys.executable, *command(port)], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        for _ in range(600):
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def serving_folder(folder: Path) -> contextlib.AbstractContextManager[str]:
    return serving(lambda port: ["-m", "http.server", str(port), "--bind", "127.0.0.1", "--directory", str(folder)])


def timed(work: Callable[[], object]) -> float:
    """In milliseconds."""
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def medians(runs: int, *works: Callable[[], object]) -> list[float]:
    """Takes turns, so that whatever else the machine is doing falls on all alike."""
    rounds = [[timed(work) for work in works] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds)]


def daemon_peak() -> float:
    """The most memory that the default session's daemon has had, in megabytes."""
    status = Path(f"/proc/{reenact('daemon', 'health')['pid']}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024
