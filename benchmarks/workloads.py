"""Spark applications that leave interesting event logs behind.

    spark-submit workloads.py NAME [SIZE]

make_log.py runs one with its event log switched on.
Runs on Spark 2.4 to 4.1. `retries`, `lost-executor` and `exclusion`
want `--master 'local-cluster[2,1,1024]'`; the others `local[4]`.
"""
import contextlib
import os
import sys
import tempfile
import threading
import time
from operator import add
from typing import Any

from pyspark import StorageLevel, TaskContext  # type: ignore[import]
from pyspark.sql import SparkSession, Window, functions as F  # type: ignore[import]


def rdd(spark: Any, size: int) -> None:
    """Shuffles, cached blocks, skipped stages, job groups and pools."""
    sc = spark.sparkContext
    pairs = sc.parallelize(range(20000), size or 6).map(lambda x: (x % 97, x))
    pairs.setName("pairs").persist(StorageLevel.MEMORY_AND_DISK)
    sums = pairs.reduceByKey(add, 4)
    sc.setJobGroup("nightly", u'Gr\u00f6\u00dfe \u65e5\u672c\u8a9e \U0001F680 <b>"a", b</b>\ttab')
    sums.count()
    sums.collect()
    sc.setLocalProperty("spark.scheduler.pool", "adhoc")
    sc.setJobGroup("adhoc", "=1+1")
    sums.join(pairs).sortByKey().take(5)
    scratch = sc.parallelize(range(1000), 3).setName("scratch").cache()
    scratch.count()
    scratch.unpersist()
    sc.emptyRDD().count()


def retries(spark: Any, size: int) -> None:
    """Tasks that fail once, a job that fails, a job that is cancelled."""
    sc = spark.sparkContext

    def flaky(x: int) -> Any:
        task = TaskContext.get()
        if task.partitionId() % 3 == 0 and task.attemptNumber() == 0:
            raise ValueError("flaky input")
        return x % 5, x

    sc.parallelize(range(100), size or 7).map(flaky).reduceByKey(add, 3).count()
    with contextlib.suppress(Exception):
        sc.parallelize(range(4), 4).map(lambda x: (x, 1 // (x - 2))).groupByKey().count()
    threading.Timer(3, sc.cancelAllJobs).start()
    with contextlib.suppress(Exception):
        sc.parallelize(range(6), 6).foreach(lambda _: time.sleep(20))
    time.sleep(4)


def lost_executor(spark: Any, size: int) -> None:
    """An executor dies after a shuffle: fetch failures and stage retries."""
    def kill_own_executor(rows: Any) -> Any:
        task = TaskContext.get()
        if task.partitionId() == 1 and not os.path.exists(marker):
            open(marker, "w").close()
            with open("/proc/%d/stat" % os.getppid()) as daemon:
                os.kill(int(daemon.read().split()[3]), 9)
            time.sleep(5)
        return rows

    marker = os.path.join(tempfile.mkdtemp(), "killed")
    time.sleep(8)
    pairs = spark.sparkContext.parallelize(range(5000), size or 8).map(lambda x: (x % 50, x))
    pairs.cache().reduceByKey(add, 6).mapPartitions(kill_own_executor).count()
    pairs.count()


def exclusion(spark: Any, size: int) -> None:
    """Every task fails on executor 0, which is then excluded."""
    def fail_on_first_executor(x: int) -> int:
        if os.path.basename(os.getcwd()) == "0":
            raise IOError("bad disk")
        return x

    time.sleep(8)
    for _ in range(2):
        spark.sparkContext.parallelize(range(40), size or 8).map(fail_on_first_executor).count()


def tables(spark: Any, rows: int, partitions: int) -> Any:
    orders = spark.range(0, rows, 1, partitions).selectExpr(
        "id", "id % 1000 AS customer", "id % 7 AS region", "(id * 31) % 997 / 10.0 AS price")
    customers = spark.range(1000).selectExpr("id AS customer", "concat('c', id) AS name")
    orders.createOrReplaceTempView("orders")
    customers.createOrReplaceTempView("customers")
    return orders, customers


def sql(spark: Any, size: int) -> None:
    """Joins, adaptive plans, subqueries, reused exchanges, writes, a failed query."""
    orders, customers = tables(spark, 200000, size or 6)
    orders.join(customers, "customer").groupBy("name").agg(F.sum("price")).collect()
    spark.sql("SELECT count(*) FROM orders WHERE price > (SELECT avg(price) FROM orders)").collect()
    totals = orders.groupBy("customer").agg(F.sum("price").alias("total"))
    totals.alias("a").join(totals.alias("b").hint("merge"), "customer").collect()
    rank = F.row_number().over(Window.partitionBy("region").orderBy("price"))
    orders.withColumn("rank", rank).where("rank < 3").collect()
    folder = os.path.join(tempfile.mkdtemp(), "orders")
    orders.write.partitionBy("region").parquet(folder)
    cached = spark.read.parquet(folder).where("region = 3").cache()
    cached.count()
    cached.groupBy("customer").count().orderBy("count").show(3)
    with contextlib.suppress(Exception):
        orders.select(F.udf(lambda x: 1 // (x - 5), "long")("id")).collect()


def skew(spark: Any, size: int) -> None:
    """One hot key and a sort that spills: a job with known problems."""
    spark.conf.set("spark.sql.adaptive.enabled", "false")
    spark.conf.set("spark.sql.shuffle.partitions", "24")
    rows = spark.range(0, size or 6000000, 1, 8).selectExpr(
        "IF(id % 10 < 9, 0, id) AS key", "sha2(CAST(id AS STRING), 256) AS payload")
    rank = F.row_number().over(Window.partitionBy("key").orderBy("payload"))
    rows.withColumn("rank", rank).agg(F.max("rank")).collect()


def nightly(spark: Any, size: int) -> None:
    """The same report night after night; a negative SIZE crashes it halfway."""
    orders, customers = tables(spark, abs(size), 8)
    signed = orders.withColumn("signature", F.sha2(F.col("id").cast("string"), 256))
    signed.join(customers, "customer").groupBy("name").agg(F.max("signature")).collect()
    if size < 0:
        orders.selectExpr("CAST(IF(id = 77, 'n/a', '1') AS INT) AS quantity").agg(F.sum("quantity")).collect()
    orders.groupBy("region").agg(F.avg("price")).collect()


def streaming(spark: Any, size: int) -> None:
    """A stateful Structured Streaming query with a watermark."""
    source = spark.readStream.format("rate").option("rowsPerSecond", 500).load()
    counts = source.withWatermark("timestamp", "2 seconds").groupBy(
        F.window("timestamp", "1 second")).count()
    query = counts.writeStream.queryName("per_second").format("memory").outputMode("update").option(
        "checkpointLocation", tempfile.mkdtemp()).trigger(processingTime="1 second").start()
    while len(query.recentProgress) < (size or 6):
        time.sleep(0.2)
    query.stop()


def killed(spark: Any, size: int) -> None:
    """The driver dies in mid-stage and leaves an unfinished log."""
    tables(spark, 10000, 4)[0].groupBy("region").count().collect()
    jvm = spark.sparkContext._jvm
    threading.Timer(3, lambda: jvm.java.lang.Runtime.getRuntime().halt(1)).start()
    spark.sparkContext.parallelize(range(200), size or 200).foreach(lambda _: time.sleep(0.2))


def many_tasks(spark: Any, size: int) -> None:
    """Benchmark: few stages, very many tasks."""
    for _ in range(4):
        spark.sparkContext._jsc.sc().range(0, size * 10, 1, size // 4).count()


def many_queries(spark: Any, size: int) -> None:
    """Benchmark: a warehouse session of SIZE shuffling queries."""
    spark.conf.set("spark.sql.shuffle.partitions", "40")
    spark.conf.set("spark.sql.adaptive.coalescePartitions.enabled", "false")
    orders, customers = tables(spark, 20000, 40)
    for i in range(size):
        joined = orders.where("region != %d" % (i % 7)).join(customers.hint("merge"), "customer")
        joined.groupBy("name").agg(F.sum("price").alias("total")).orderBy("total").limit(5).collect()


def many_batches(spark: Any, size: int) -> None:
    """Benchmark: a stateful stream of SIZE batches, one straight after another."""
    source = spark.readStream.format("rate-micro-batch").option("rowsPerBatch", 200).option("numPartitions", 4).load()
    counts = source.withWatermark("timestamp", "5 seconds").groupBy(
        F.window("timestamp", "2 seconds"), (F.col("value") % 5).alias("kind")).count()
    query = counts.writeStream.queryName("by_kind").format("noop").outputMode("update").option(
        "checkpointLocation", tempfile.mkdtemp()).start()
    while query.isActive and (query.lastProgress or {"batchId": 0})["batchId"] < size:
        time.sleep(0.2)
    query.stop()


WORKLOADS = {
    workload.__name__.replace("_", "-"): workload
    for workload in (rdd, retries, lost_executor, exclusion, sql, skew, nightly, streaming, killed, many_tasks,
                     many_queries, many_batches)
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in WORKLOADS:
        sys.exit("the workloads are " + ", ".join(WORKLOADS))
    session = SparkSession.builder.appName(sys.argv[1]).getOrCreate()
    WORKLOADS[sys.argv[1]](session, int(sys.argv[2]) if len(sys.argv) > 2 else 0)
    session.stop()
