"""What the benchmarks share: servers on loopback, made-up logs, load from wrk, and the report."""
import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 3600
CONNECTIONS = 16
SMALL_LOG = Path(__file__).resolve().parents[1] / "tests/data/generated/logs/app-20261225153505-0000"


class Failure(Exception):
    """The run would not measure what it claims to."""


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int
    started: float

    def fetch(self, path: str) -> bytes:
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        with contextlib.closing(link):
            link.request("GET", path)
            reply = link.getresponse()
            if reply.status != 200:
                raise Failure(f"{path}: status {reply.status}")
            return reply.read()

    def get(self, path: str) -> Any:
        return json.loads(self.fetch(path))

    def metric(self, name: str) -> float:
        found = re.search(rf"^{re.escape(name)} (\S+)$", self.fetch("/metrics").decode(), re.MULTILINE)
        if not found:
            raise Failure(f"/metrics has no {name}")
        return float(found[1])

    def wait_until(self, condition: Callable[[], object], pause: float = 0.005) -> float:
        """Returns the seconds from the start of the process until the condition held."""
        while time.monotonic() < self.started + PATIENCE_SECONDS:
            if self.process.poll() is not None:
                raise Failure(f"the server ended with status {self.process.returncode}")
            with contextlib.suppress(ConnectionRefusedError):
                if condition():
                    return time.monotonic() - self.started
            time.sleep(pause)
        raise Failure(f"gave up waiting after {PATIENCE_SECONDS} s")

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def running(command: list[str], port: int, settings: dict[str, str]) -> Iterator[Server]:
    """Ends the server on the way out. A failure carries the end of what the server printed."""
    with tempfile.TemporaryFile() as output:
        started = time.monotonic()
        process = subprocess.Popen(command, env=os.environ | settings, stdout=output, stderr=output)
        try:
            yield Server(process, port, started)
        except Failure as failure:
            output.seek(0)
            raise Failure(f"{failure}\n{output.read()[-1000:].decode(errors='replace')}") from None
        finally:
            process.terminate()
            process.wait()


def afterglow(binary: Path, logs: Path, store: Path, *options: str) -> contextlib.AbstractContextManager[Server]:
    port = free_port()
    return running([str(binary.resolve()), "serve", "--logs", str(logs), "--store", str(store),
                    "--port", str(port), *options], port, {})


def spark(home: Path, logs: Path) -> contextlib.AbstractContextManager[Server]:
    """Spark's History Server as it comes, keeping applications in memory, but with a larger heap."""
    port = free_port()
    return running([str(home / "bin/spark-class"), "org.apache.spark.deploy.history.HistoryServer"], port, {
        "SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_DAEMON_MEMORY": "4g",
        "SPARK_HISTORY_OPTS": f"-Dspark.history.fs.logDirectory={logs} -Dspark.history.ui.port={port}"})


def make_small_logs(folder: Path, count: int) -> list[str]:
    """Writes copies of a bundled log that differ in id, name and user. Returns the ids."""
    folder.mkdir()
    lines = SMALL_LOG.read_bytes().splitlines(keepends=True)
    at = next(i for i, line in enumerate(lines) if b'"SparkListenerApplicationStart"' in line)
    head, start, tail = b"".join(lines[:at]), json.loads(lines[at]), b"".join(lines[at + 1:])
    ids = [f"app-small-{number:06}" for number in range(count)]
    for number, app_id in enumerate(ids):
        start |= {"App ID": app_id, "App Name": f"report-{number % 100}", "User": f"user-{number % 7}"}
        (folder / app_id).write_bytes(head + json.dumps(start, separators=(",", ":")).encode() + b"\n" + tail)
    os.sync()  # Or the disk would still be busy with them during the measurement.
    return ids


@dataclass(frozen=True)
class Load:
    per_second: float
    p99_ms: float


def put_under_load(server: Server, path: str, seconds: int) -> Load:
    text = subprocess.run(
        ["wrk", "--threads", "1", "--connections", str(CONNECTIONS), "--duration", f"{seconds}s", "--latency",
         "--timeout", f"{seconds}s", f"http://127.0.0.1:{server.port}{path}"],
        check=True, capture_output=True, text=True).stdout
    rate = re.search(r"Requests/sec:\s+([\d.]+)", text)
    p99 = re.search(r"^\s+99%\s+([\d.]+)(us|ms|s)\b", text, re.MULTILINE)
    if not rate or not p99 or not float(rate[1]) or "Non-2xx" in text or "Socket errors" in text:
        raise Failure(f"not every request was answered:\n{text}")
    return Load(float(rate[1]), float(p99[1]) * {"us": 1e-3, "ms": 1, "s": 1e3}[p99[2]])


def report(what: str, value: float, unit: str = "") -> None:
    print(f"{what:60}{value:12,.{0 if isinstance(value, int) else 2}f} {unit}".rstrip(), flush=True)
