"""Spark jobs that each have one fault, and the same jobs with the diagnosis's advice applied.

    spark-submit planted_jobs.py RULE planted|mended SCRATCH_DIR
"""
import sys
import time
from collections.abc import Callable
from typing import Any

from pyspark.sql import SparkSession, functions as F  # type: ignore[import]

Frame = Any


def run(frame: Frame) -> None:
    frame.write.format("noop").mode("overwrite").save()


def costly(column: str) -> Any:
    value = F.col(column).cast("string")
    for _ in range(12):
        value = F.sha2(value, 512)
    return value


def skew(spark: Any, mended: bool, scratch: str) -> None:
    rows = spark.range(0, 2_500_000, 1, 4).withColumn("key", F.expr("if(id % 20 = 0, id, 0)"))
    keys = ["key", F.expr("id % 64")] if mended else ["key"]
    run(rows.repartition(16, *keys).select(costly("id")))


def spill(spark: Any, mended: bool, scratch: str) -> None:
    rows = spark.range(0, 24_000_000, 1, 4).select("id", F.xxhash64("id").alias("key"), F.hex(F.hash("id")))
    run(rows.repartition(48 if mended else 2, "id").sortWithinPartitions("key"))


def tiny_tasks(spark: Any, mended: bool, scratch: str) -> None:
    run(spark.range(0, 20_000_000, 1, 8 if mended else 8000).groupBy(F.expr("id % 10")).count())


def idle_cores(spark: Any, mended: bool, scratch: str) -> None:
    run(spark.range(0, 1_500_000, 1, 2 if mended else 1).select(costly("id")))


def driver_time(spark: Any, mended: bool, scratch: str) -> None:
    run(spark.range(1000))
    time.sleep(0 if mended else 8)
    run(spark.range(1000))


def small_files(spark: Any, mended: bool, scratch: str) -> None:
    rows = spark.range(0, 600_000, 1, 2).withColumn("day", F.expr("id % 600"))
    (rows.write if mended else rows.write.partitionBy("day")).parquet(f"{scratch}/table")
    run(spark.read.parquet(f"{scratch}/table"))


def exploding_join(spark: Any, mended: bool, scratch: str) -> None:
    left = spark.range(0, 400_000, 1, 2).selectExpr("id % 100 as key", "id as a")
    right = spark.range(0, 20_000, 1, 2).selectExpr("id % 100 as key", "id as b")
    run(left.join(right.dropDuplicates(["key"]) if mended else right, "key").select(F.expr("md5(string(a + b))")))


JOBS: dict[str, Callable[[Any, bool, str], None]] = {
    job.__name__.replace("_", "-"): job
    for job in (skew, spill, tiny_tasks, idle_cores, driver_time, small_files, exploding_join)
}

if __name__ == "__main__":
    rule, variant, scratch_dir = sys.argv[1:]
    session = SparkSession.builder.appName(f"{rule}-{variant}").getOrCreate()
    JOBS[rule](session, variant == "mended", scratch_dir)
    session.stop()
