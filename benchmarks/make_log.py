#!/usr/bin/env python3
"""Runs an application of workloads.py on real Spark, and leaves its event log in SUITE/logs.

  make_log.py --spark SPARK_HOME many-tasks SUITE

The defaults are those of the logs in docs/reference/performance.md. Times and ids differ from run to run.
"""
import sys
from pathlib import Path

from harness import Failure, argument_parser, submit

BENCHMARK_SIZES = {"many-tasks": 200_000, "many-queries": 300, "many-batches": 500}
SETTINGS = {"spark.driver.memory": "6g", "spark.eventLog.rolling.enabled": "false", "spark.sql.shuffle.partitions": "8",
            # With its default queue, Spark drops events of tasks this short.
            "spark.scheduler.listenerbus.eventqueue.capacity": "500000"}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("workload", help="a function of workloads.py, such as many-tasks or many-queries")
    parser.add_argument("suite", type=Path)
    parser.add_argument("--spark", type=Path, required=True, metavar="SPARK_HOME")
    parser.add_argument("--size", type=int, help="the number of tasks, queries or rows, as the workload counts it")
    parser.add_argument("--master", default="local[2]", help="default: %(default)s")
    parser.add_argument("--conf", action="append", default=[], metavar="KEY=VALUE", help="a setting of Spark")
    args = parser.parse_args()
    if not all("=" in setting for setting in args.conf):
        parser.error("--conf takes KEY=VALUE")
    size = BENCHMARK_SIZES.get(args.workload, 0) if args.size is None else args.size
    try:
        submit(args.spark, "workloads.py", [args.workload, str(size)], args.suite / "logs",
               SETTINGS | dict(setting.split("=", 1) for setting in args.conf), args.master)
    except (Failure, OSError) as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
