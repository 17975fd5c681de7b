# The values of the store. docs/reference/store-format.md describes the keys, and how these may change.
#
# Each struct mirrors the C++ struct of the same name, and fields are matched to its members by
# name. Times are milliseconds, since the Unix epoch for an instant. A field marked "Optional" is a
# null pointer when absent; elsewhere a null text or list is an empty one. `metrics` and
# `peakMetrics` lists of Int64 follow kTaskMetrics and kExecutorMetrics in store/model/metrics.h.

@0xd3f1a9c47b5e8a21;

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("afterglow::disk");

# A number that may be absent.
struct OptionalInt {
  value @0 :Int64;
}

enum JobStatus {
  running @0;
  succeeded @1;
  failed @2;
  unknown @3;
}

enum StageStatus {
  pending @0;
  active @1;
  complete @2;
  failed @3;
  skipped @4;
}

enum SqlStatus {
  running @0;
  completed @1;
  failed @2;
}

enum AnomalyKind {
  skippedLine @0;
  repairedLine @1;
  unknownEvent @2;
  unpairedEvent @3;
  listenerError @4;
  unreadableLog @5;
  damagedStore @6;
  incompleteLog @7;
}

# One attempt of one stage.
struct StageKey {
  id @0 :Int32;
  attempt @1 :Int32;
}

# One entry of a list of settings. Keys may repeat.
struct Property {
  key @0 :Text;
  value @1 :Text;
}

# How often something, such as a kill reason, occurred.
struct NamedCount {
  name @0 :Text;
  count @1 :Int64;
}

# The log that an attempt was read from, as it was then.
struct LogSource {
  location @0 :Text;
  fingerprint @1 :Text;  # Changes whenever the log does.
  size @2 :Int64;
  modifiedTime @3 :Int64;
  inProgress @4 :Bool;  # By its name or marker, whatever events it holds.
  deleted @5 :Bool;  # A server saw it go. Set only in the catalogue.
  shared @6 :Bool;  # It holds other applications too.
}

# How an attempt stands after the events read so far.
struct Verdict {
  ended @0 :Bool;  # The log holds the application's end, whatever its name says.
  failed @1 :Bool;  # By its exit code, or by a failure that it did not go on from.
  cause @2 :Text;  # That failure's root error, in one line.
  jobId @3 :OptionalInt;  # The job and the SQL execution that it struck.
  queryId @4 :OptionalInt;
  lastGrowthTime @5 :Int64;  # By the reader's clock. 0 once it has ended, or if never seen growing.
  silenceLimit @6 :Int64;  # How long it may be silent and yet run. 0 for the usual time.
  endsSilently @7 :Bool;  # Its platform logs no end, and no job is under way.
  undone @8 :Text;  # If it went on from the failure: what that left undone for good.
}

# "*" means everyone.
struct Viewers {
  users @0 :List(Text);
  groups @1 :List(Text);
}

# How the program really ended, as told by whoever ran it.
struct ReportedExit {
  code @0 :Int64;
  message @1 :Text;
  time @2 :Int64;  # When it was told.
}

# Key A. One row of the listing of applications.
struct AttemptSummary {
  appId @0 :Text;
  attemptId @1 :Text;  # Optional.
  name @2 :Text;
  user @3 :Text;
  sparkVersion @4 :Text;
  startTime @5 :Int64;
  endTime @6 :OptionalInt;  # Absent unless the attempt completed and all of it was read.
  lastUpdated @7 :Int64;  # The log's time if completed, else the time of reading it.
  lastEventTime @8 :Int64;
  exitCode @9 :OptionalInt;
  source @10 :LogSource;
  verdict @11 :Verdict;
  viewers @12 :Viewers;  # Beside its owner: those on its view and admin lists.
  loggedId @13 :Text;  # Optional. The id in its log, if another application had that id first.
  startMissing @14 :Bool;
  missing @15 :Text;  # Never stored.
  reported @16 :ReportedExit;  # Never stored.
}

# Oddities of one kind and subject in the log.
struct AnomalyCount {
  kind @0 :AnomalyKind;
  subject @1 :Text;
  count @2 :Int64;
  examples @3 :List(Text);  # The first few, each saying where it was.
}

# Key N. All that was odd about the log.
struct Anomalies {
  counts @0 :List(AnomalyCount);
}

# Key V. Each section is sorted by key, with secrets redacted.
struct Environment {
  jvm @0 :List(Property);
  spark @1 :List(Property);
  hadoop @2 :List(Property);
  system @3 :List(Property);
  metrics @4 :List(Property);
  classpath @5 :List(Property);
}

# What a profile asks of each executor.
struct ExecutorResourceRequest {
  name @0 :Text;
  amount @1 :Int64;
  discoveryScript @2 :Text;
  vendor @3 :Text;
}

# What a profile asks for each task.
struct TaskResourceRequest {
  name @0 :Text;
  amount @1 :Float64;
}

# Key F, id.
struct ResourceProfile {
  id @0 :Int32;
  executorResources @1 :List(ExecutorResourceRequest);
  taskResources @2 :List(TaskResourceRequest);
}

# An accumulator that users see: neither internal nor a SQL metric.
struct Accumulator {
  id @0 :Int64;
  name @1 :Text;  # Optional.
  update @2 :Text;  # Optional.
  value @3 :Text;  # Optional.
}

# How tasks have fared. `active` is negative if the log lost a task's start.
struct TaskCounts {
  started @0 :Int64;
  active @1 :Int64;
  completed @2 :Int64;
  failed @3 :Int64;
  killed @4 :Int64;
}

# Key J, id.
struct JobData {
  id @0 :Int32;
  name @1 :Text;
  description @2 :Text;  # Optional.
  group @3 :Text;  # Optional.
  tags @4 :List(Text);
  sqlExecutionId @5 :OptionalInt;
  status @6 :JobStatus;
  failureReason @7 :Text;  # Optional.
  submissionTime @8 :OptionalInt;
  completionTime @9 :OptionalInt;
  stageIds @10 :List(Int32);
  numTasks @11 :Int64;
  tasks @12 :TaskCounts;
  skippedTasks @13 :Int64;
  completedIndices @14 :Int64;
  activeStages @15 :Int32;
  completedStages @16 :Int32;
  skippedStages @17 :Int32;
  failedStages @18 :Int32;
  killReasons @19 :List(NamedCount);
}

# What the scheduler last said of a stage.
struct StageInfo {
  key @0 :StageKey;
  name @1 :Text;
  details @2 :Text;
  numTasks @3 :Int32;
  submissionTime @4 :OptionalInt;
  completionTime @5 :OptionalInt;
  failureReason @6 :Text;  # Optional.
  parentIds @7 :List(Int32);
  rddIds @8 :List(Int32);
  accumulators @9 :List(Accumulator);  # In the order of Spark's hash table.
  resourceProfileId @10 :Int32;
  shufflePushEnabled @11 :Bool;
  shuffleMergers @12 :Int32;
}

# Key S, stage id, attempt.
struct StageData {
  info @0 :StageInfo;
  status @1 :StageStatus;
  description @2 :Text;  # Optional.
  pool @3 :Text;
  jobIds @4 :List(Int32);
  firstTaskLaunchTime @5 :OptionalInt;
  tasks @6 :TaskCounts;
  completedIndices @7 :Int64;
  speculation @8 :TaskCounts;  # Optional. Once a speculative task was seen.
  metrics @9 :List(Int64);  # Sums over its tasks.
  peakMetrics @10 :List(Int64);  # Optional.
  killReasons @11 :List(NamedCount);
  localities @12 :List(NamedCount);
}

# Key U, stage id, attempt, executor id. What one executor did for one stage.
struct StageExecutorSummary {
  stage @0 :StageKey;
  executorId @1 :Text;
  taskTime @2 :Int64;
  tasks @3 :TaskCounts;
  metrics @4 :List(Int64);
  excluded @5 :Bool;
  peakMetrics @6 :List(Int64);  # Optional.
}

# The operation, such as "map", that made an RDD.
struct OperationScope {
  id @0 :Text;
  name @1 :Text;
}

# One RDD of a stage's graph.
struct RddNode {
  id @0 :Int32;
  name @1 :Text;
  callSite @2 :Text;
  scopes @3 :List(OperationScope);  # Outermost first.
  parentIds @4 :List(Int32);
  cached @5 :Bool;
  barrier @6 :Bool;
}

# Key G, stage id. The RDD operation graph, which all attempts of a stage share.
struct StageGraph {
  stageId @0 :Int32;
  rdds @1 :List(RddNode);
}

# Key O, name. A scheduler pool.
struct PoolData {
  name @0 :Text;
  activeStageIds @1 :List(Int32);
}

# Devices of one kind, such as GPUs.
struct ExecutorResource {
  name @0 :Text;
  addresses @1 :List(Text);
}

# Bytes of storage memory.
struct HeapSplit {
  onHeap @0 :Int64;
  offHeap @1 :Int64;
}

# Key E, id. An executor or the driver.
struct ExecutorData {
  id @0 :Text;
  host @1 :Text;
  hostPort @2 :Text;  # The bare host until its block manager registers.
  addTime @3 :Int64;
  removeTime @4 :OptionalInt;  # Absent while it is active.
  removeReason @5 :Text;  # Optional.
  cores @6 :Int32;
  maxTasks @7 :Int32;
  resourceProfileId @8 :Int32;
  tasks @9 :TaskCounts;
  taskTime @10 :Int64;
  metrics @11 :List(Int64);  # Sums over its tasks.
  peakMetrics @12 :List(Int64);  # Optional.
  rddBlocks @13 :Int64;
  memoryUsed @14 :Int64;
  diskUsed @15 :Int64;
  maxMemory @16 :Int64;
  heapCapacity @17 :HeapSplit;  # Optional. Old logs lack it, and `heapUsed` then means nothing.
  heapUsed @18 :HeapSplit;
  excluded @19 :Bool;
  excludedInStages @20 :List(Int32);  # Ascending.
  logs @21 :List(Property);
  attributes @22 :List(Property);
  resources @23 :List(ExecutorResource);
  trueLife @24 :ExecutorLife;  # Optional. Set if a last heartbeat registered it again once removed.
}

struct ExecutorLife {
  addTime @0 :Int64;
  removeTime @1 :Int64;
  removeReason @2 :Text;
  cores @3 :Int32;
  maxTasks @4 :Int32;
}

# Key C, id. A process that is no executor, such as YARN's application master.
struct ProcessData {
  id @0 :Text;
  hostPort @1 :Text;
  cores @2 :Int32;
  addTime @3 :Int64;
  logs @4 :List(Property);
}

# How a block is cached.
struct StorageLevel {
  disk @0 :Bool;
  memory @1 :Bool;
  offHeap @2 :Bool;
  deserialized @3 :Bool;
  replication @4 :Int32;
}

# One executor's share of a cached RDD.
struct RddDistribution {
  executorId @0 :Text;
  address @1 :Text;
  memoryUsed @2 :Int64;
  memoryRemaining @3 :Int64;
  diskUsed @4 :Int64;
  heapUsed @5 :HeapSplit;
  heapRemaining @6 :HeapSplit;  # Optional. Absent if the executor's capacity is unknown.
}

# One cached partition.
struct RddPartition {
  blockName @0 :Text;
  level @1 :StorageLevel;
  memoryUsed @2 :Int64;
  diskUsed @3 :Int64;
  executorIds @4 :List(Text);
}

# Key R, id. A cached RDD.
struct RddData {
  id @0 :Int32;
  name @1 :Text;
  numPartitions @2 :Int32;
  level @3 :StorageLevel;
  memoryUsed @4 :Int64;
  diskUsed @5 :Int64;
  distribution @6 :List(RddDistribution);
  partitions @7 :List(RddPartition);  # The cached ones, in order of first report.
}

# A job that a query started.
struct SqlJob {
  id @0 :Int32;
  status @1 :JobStatus;
}

# Key Q, id. A query, without its plan and metrics.
struct SqlExecution {
  id @0 :Int64;
  rootId @1 :Int64;
  description @2 :Text;
  details @3 :Text;
  status @4 :SqlStatus;
  error @5 :Text;  # Optional.
  submissionTime @6 :Int64;
  completionTime @7 :OptionalInt;
  jobs @8 :List(SqlJob);  # In start order.
  stageIds @9 :List(Int32);
  modifiedConfigs @10 :List(Property);
}

# A metric that a plan node declares.
struct SqlMetricDef {
  name @0 :Text;
  accumulatorId @1 :Int64;
  type @2 :Text;  # "sum", "size", "timing", "nsTiming", "average" or "v2Custom_<class>".
}

# One operator, or one group of them.
struct PlanNode {
  id @0 :Int32;  # Also its position in SqlPlan::nodes.
  name @1 :Text;  # As logged, which may end in a space.
  description @2 :Text;
  isCluster @3 :Bool;  # A WholeStageCodegen group. It has no edges.
  clusterId @4 :OptionalInt;  # The node id of the group that it is a member of.
  metrics @5 :List(SqlMetricDef);
}

# Rows flow from a child to its parent.
struct PlanEdge {
  from @0 :Int32;
  to @1 :Int32;
}

# Key P, execution id. The latest plan of a query.
struct SqlPlan {
  executionId @0 :Int64;
  text @1 :Text;
  nodes @2 :List(PlanNode);
  edges @3 :List(PlanEdge);
}

# Statistics over the values that count for the metric's type.
struct SqlMetricValue {
  accumulatorId @0 :Int64;
  count @1 :Int64;
  total @2 :Int64;
  min @3 :Int64;
  median @4 :Int64;
  max @5 :Int64;
  maxOnDriver @6 :Bool;  # If so, the next two mean nothing.
  maxStage @7 :StageKey;
  maxTaskId @8 :Int64;
  stageIds @9 :List(Int32);  # The stages whose tasks reported it.
}

# Key M, execution id.
struct SqlMetrics {
  executionId @0 :Int64;
  values @1 :List(SqlMetricValue);  # By accumulator id; only metrics that were reported.
}

# A fraction that may be absent.
struct OptionalFloat {
  value @0 :Float64;
}

# The rates that were known, for their mean.
struct RateSum {
  total @0 :Float64;
  count @1 :Int64;
}

# Sums over progress reports.
struct StreamingTotals {
  reports @0 :Int64;
  batches @1 :Int64;
  inputRows @2 :Int64;
  batchTime @3 :Int64;
  inputRate @4 :RateSum;
  processedRate @5 :RateSum;
  weightedInputRate @6 :RateSum;  # Empty in format 1.
}

# Key W, run id, part. One run of a streaming query. Events after its end make a further part.
struct StreamingRun {
  runId @0 :Text;
  part @1 :Int64;
  queryId @2 :Text;
  name @3 :Text;  # Optional.
  active @4 :Bool;
  startTime @5 :OptionalInt;
  endTime @6 :OptionalInt;
  exception @7 :Text;  # Optional.
  errorClass @8 :Text;  # Optional.
  totals @9 :StreamingTotals;
}

# One stateful operator in one trigger.
struct StateOperatorProgress {
  name @0 :Text;
  rowsTotal @1 :Int64;
  rowsUpdated @2 :Int64;
  rowsRemoved @3 :Int64;
  rowsDroppedByWatermark @4 :Int64;
  memoryUsed @5 :Int64;
  updateTime @6 :Int64;
  removalTime @7 :Int64;
  commitTime @8 :Int64;
  customMetrics @9 :List(NamedCount);
}

# One source in one trigger. Rates are rows per second.
struct SourceProgress {
  description @0 :Text;
  startOffset @1 :Text;  # Optional.
  endOffset @2 :Text;  # Optional.
  latestOffset @3 :Text;  # Optional.
  inputRows @4 :Int64;
  inputRate @5 :OptionalFloat;
  processedRate @6 :OptionalFloat;
  metrics @7 :List(Property);
}

# The sink in one trigger.
struct SinkProgress {
  description @0 :Text;
  outputRows @1 :OptionalInt;
  metrics @2 :List(Property);
}

# The event times of the rows of one trigger.
struct EventTimes {
  min @0 :OptionalInt;
  average @1 :OptionalInt;
  max @2 :OptionalInt;
  watermark @3 :OptionalInt;
}

# Key B, run id, time, sequence. What one trigger of a run did.
struct StreamingProgress {
  runId @0 :Text;
  time @1 :Int64;
  sequence @2 :Int64;
  batchId @3 :Int64;
  inputRows @4 :Int64;
  inputRate @5 :OptionalFloat;
  processedRate @6 :OptionalFloat;
  duration @7 :Int64;
  durationParts @8 :List(NamedCount);
  eventTimes @9 :EventTimes;
  stateOperators @10 :List(StateOperatorProgress);
  sources @11 :List(SourceProgress);
  sink @12 :SinkProgress;
}

# Number i is `base` plus the `width` bits of `words` that start at bit i * width.
struct PackedColumn {
  base @0 :Int64;
  width @1 :Int32;
  relative @2 :Bool;  # If so, each number is a difference from another column's.
  words @3 :List(UInt64);  # Lowest bit first.
}

# Key T, stage id, attempt, block number. Tasks, column by column.
struct PackedBlock {
  rows @0 :Int32;
  columns @1 :List(PackedColumn);  # In the order of TaskColumn.
  metrics @2 :List(PackedColumn);  # In the order of kTaskMetrics.
  accumulatorRows @3 :Int32;
  accumulators @4 :List(PackedColumn);  # Id, name, update and value, for all tasks in row order.
  texts @5 :List(Text);  # Text number n is texts[n - 1]; 0 means none.
}

# The rest are the values of the catalogue.

struct AttemptId {
  appId @0 :Text;
  attemptId @1 :Text;  # Optional.
}

# Key ~. What a sealed file says of itself.
struct Contents {
  counts @0 :List(NamedCount);  # How many jobs, tasks and so on it should hold.
  fromLog @1 :Bool;  # Reading its log whole gave all of it.
  trimmed @2 :Bool;  # It was read under retention limits.
  damage @3 :Text;  # What it has lost for good, if anything.
  cleaned @4 :Bool;  # We deleted its log, trusting this copy. It stays set.
}

# An attempt in the listing.
struct CatalogueEntry {
  summary @0 :AttemptSummary;
  generation @1 :Int64;  # Only in format 1.
  bytes @2 :Int64;  # What the disk is charged for it.
  file @3 :Text;
  database @4 :Text;
  databaseHasAll @5 :Bool;
  evicted @6 :Bool;
  contents @7 :Contents;  # Without the counts.
  storedTime @8 :Int64;
  usedTime @9 :Int64;
  goneTime @10 :Int64;
  reported @11 :ReportedExit;  # Optional.
  archived @12 :List(ArchivedCopy);
  replacedNotes @13 :List(Int64);
  announceAgain @14 :Bool;
}

struct ArchivedCopy {
  note @0 :Int64;
  file @1 :Text;
  merged @2 :Bool;
}

# All of a file whose name ends in .mark.
struct Mark {
  id @0 :AttemptId;  # Without an attempt, it is for the last that had begun by then.
  user @1 :Text;  # If not empty, it counts only for an attempt that this user ran.
  exit @2 :ReportedExit;
}

struct StoredFinding {
  rule @0 :Text;
  cause @1 :Text;
  timeLost @2 :Int64;
  atMost @3 :Bool;
  stageId @4 :OptionalInt;
  queryId @5 :OptionalInt;
  location @6 :Text;
  summary @7 :Text;
}

struct Dataset {
  name @0 :Text;
  written @1 :Bool;
}

# In the catalogue, for each attempt that has been totalled.
struct RunDetails {
  findings @0 :List(StoredFinding);
  datasets @1 :List(Dataset);
}

struct RunTotals {
  job @0 :Text;
  queue @1 :Text;  # Optional.
  tags @2 :Text;
  coreHours @3 :OptionalFloat;
  busyCoreHours @4 :OptionalFloat;
  wastedCoreHours @5 :OptionalFloat;
  memoryGbHours @6 :OptionalFloat;
  wastedGbHours @7 :OptionalFloat;
  peakHeapBytes @8 :OptionalInt;
  inputBytes @9 :OptionalInt;
  outputBytes @10 :OptionalInt;
  shuffleReadBytes @11 :OptionalInt;
  shuffleWriteBytes @12 :OptionalInt;
  diskBytesSpilled @13 :OptionalInt;
  causeGroup @14 :Text;
  rules @15 :Text;
}

struct ArchiveNote {
  id @0 :Int64;
  time @1 :Int64;
  summary @2 :AttemptSummary;
  contents @3 :Contents;
  file @4 :Text;  # Empty for a removal.
  replaces @5 :List(Int64);
  retired @6 :List(Text);
  purges @7 :Bool;
  totalledBy @8 :Int64;
  totals @9 :RunTotals;
  details @10 :RunDetails;
}

# All of an object in a shared archive's index, before it is compressed.
struct IndexObject {
  notes @0 :List(ArchiveNote);
  marks @1 :List(Mark);
  mergedFrom @2 :List(Text);
}

enum LogState {
  waiting @0;
  reading @1;
  ready @2;
  evicted @3;
  skipped @4;
  failed @5;
  following @6;
}

struct SeenLog {
  location @0 :Text;
  state @1 :LogState;
  reason @2 :Text;
  attempt @3 :AttemptId;  # Optional.
}

# Only in format 1: a file or rolling folder that a server has seen.
struct SeenFile {
  location @0 :Text;
  fingerprint @1 :Text;
  logs @2 :List(SeenLog);  # Several, in an archive.
  evicted @3 :List(AttemptSummary);  # Its attempts that are listed but not stored.
}
