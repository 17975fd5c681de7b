"""What spark.test.mjs has Spark do: one job, and a second when a line comes on standard input."""
import sys

from pyspark import SparkContext

with SparkContext(appName="paused") as spark:
    spark.setJobDescription("first")
    spark.parallelize([1], 1).count()
    sys.stdin.readline()
    spark.setJobDescription("second")
    spark.parallelize([1], 1).count()
