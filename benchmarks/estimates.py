#!/usr/bin/env python3
"""Checks `afterglow diagnose` against real Spark.

Runs each job of planted_jobs.py with its fault and with the advice applied, on two cores, and
prints the seconds that were estimated lost beside those that were saved.
"""
import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any


def run_job(spark_home: Path, rule: str, variant: str, logs: Path) -> None:
    logs.mkdir(parents=True)
    settings = {"eventLog.enabled": "true", "eventLog.dir": logs.resolve(), "ui.enabled": "false",
                "driver.host": "127.0.0.1", "driver.memory": "1g"}
    with tempfile.TemporaryDirectory(prefix="afterglow-planted-") as scratch:
        subprocess.run([str(spark_home / "bin/spark-submit"), "--master", "local[2]",
                        *(f"--conf=spark.{key}={value}" for key, value in settings.items()),
                        str(Path(__file__).resolve().with_name("planted_jobs.py")), rule, variant, scratch],
                       cwd=scratch, env={**os.environ, "SPARK_HOME": str(spark_home), "SPARK_LOCAL_IP": "127.0.0.1"},
                       check=True, capture_output=True)


def diagnose(args: argparse.Namespace, rule: str, variant: str) -> Any:
    logs = args.logs / f"{rule}-{variant}"
    if not logs.exists():
        run_job(args.spark, rule, variant, logs)
    return json.loads(subprocess.check_output([args.binary, "diagnose", logs, "--format", "json"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="the afterglow program")
    parser.add_argument("--spark", type=Path, required=True, metavar="SPARK_HOME")
    parser.add_argument("--logs", type=Path, required=True, help="keeps the logs; a job that has one is not run again")
    parser.add_argument("rules", nargs="*", default=["skew", "spill", "tiny-tasks"], metavar="RULE")
    args = parser.parse_args()
    print(f"{'rule':16}{'before, s':>10}{'estimated':>10}{'saved':>8}  findings before; after")
    for rule in args.rules:
        runs = before, after = diagnose(args, rule, "planted"), diagnose(args, rule, "mended")
        estimate = sum(finding["secondsLost"] for finding in before["findings"] if finding["rule"] == rule)
        seconds = before["wallTime"]["seconds"]
        found = "; ".join(", ".join(finding["rule"] for finding in run["findings"]) or "none" for run in runs)
        print(f"{rule:16}{seconds:10.1f}{estimate:10.1f}{seconds - after['wallTime']['seconds']:8.1f}  {found}")


if __name__ == "__main__":
    main()
