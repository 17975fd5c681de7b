"""What spark.test.mjs has Spark do: one job, and a second once the file that it names is there."""
import os
import sys
import time

from pyspark import SparkContext

with SparkContext(appName="paused") as spark:
    spark.setJobDescription("first")
    spark.parallelize([1], 1).count()
    deadline = time.monotonic() + 240
    while not os.path.exists(sys.argv[1]) and time.monotonic() < deadline:
        time.sleep(0.1)
    spark.setJobDescription("second")
    spark.parallelize([1], 1).count()
