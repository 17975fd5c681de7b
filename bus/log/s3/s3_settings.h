#pragma once

#include "store/model/basics.h"

namespace afterglow {

// Hands over Hadoop's keys, such as fs.s3a.endpoint and fs.s3a.bucket.NAME.endpoint, without the
// prefix "spark.hadoop.". Other keys are ignored. Call it before any bucket is used.
void ConfigureS3(const Properties& hadoop_keys);

}  // namespace afterglow
