#include "store/kv/database.h"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "tests/support/folder_contents.h"

namespace afterglow::kv {
namespace {

using testing::ElementsAre;
using Keys = std::vector<std::string>;

void PutKeys(Database& database, const Keys& keys, const std::string& value = "value") {
  Batch batch;
  for (const std::string& key : keys) batch.Put(key, value);
  database.Write(batch);
}

Keys KeysIn(Database& database, std::string_view prefix = "", Order order = Order::kAscending) {
  Keys keys;
  database.TakeSnapshot()->Scan(prefix, order, [&](std::string_view key, std::string_view) {
    keys.emplace_back(key);
    return true;
  });
  return keys;
}

TEST(DatabaseTest, ScansAPrefixInEitherOrder) {
  const auto database = Database::InMemory();
  PutKeys(*database, {"a", "b", "b\xff", "b\xff\xff", "c", "\xff"});
  EXPECT_THAT(KeysIn(*database, "b"), ElementsAre("b", "b\xff", "b\xff\xff"));
  EXPECT_THAT(KeysIn(*database, "b\xff", Order::kDescending), ElementsAre("b\xff\xff", "b\xff"));
  EXPECT_THAT(KeysIn(*database, "\xff", Order::kDescending), ElementsAre("\xff"));
  EXPECT_THAT(KeysIn(*database, "bb", Order::kDescending), ElementsAre());
  EXPECT_EQ(KeysIn(*database, "", Order::kDescending).size(), 6);
}

TEST(DatabaseTest, SnapshotIgnoresLaterWritesAndOutlivesItsDatabase) {
  auto database = Database::InMemory();
  PutKeys(*database, {"a"}, "old");
  const auto snapshot = database->TakeSnapshot();
  PutKeys(*database, {"a", "b"}, "new");
  database->Seal();
  database.reset();
  EXPECT_EQ(snapshot->Get("a"), "old");
  EXPECT_EQ(snapshot->Get("b"), std::nullopt);
}

TEST(DatabaseTest, RecordsInMemoryOverflowToDiskOnceTheyAreMany) {
  const TempDir dir;
  const auto database = Database::InMemory(dir / "overflow");
  PutKeys(*database, {"a", "b"}, "old");
  const auto snapshot = database->TakeSnapshot();
  EXPECT_FALSE(std::filesystem::exists(dir / "overflow"));
  PutKeys(*database, {"c"}, std::string(17 << 20, 'x'));
  EXPECT_TRUE(std::filesystem::exists(dir / "overflow"));
  Batch batch;
  batch.Delete("a");
  database->Write(batch);
  EXPECT_THAT(KeysIn(*database), ElementsAre("b", "c"));
  EXPECT_EQ(snapshot->Get("a"), "old");
}

TEST(DatabaseTest, AdmitsOneWriter) {
  const TempDir dir;
  const auto writer = Database::OpenForWriting(dir.path());
  EXPECT_THROW(Database::OpenForWriting(dir.path()), StoreError);
  EXPECT_THROW(PutKeys(*Database::OpenForReading(dir.path()), {"a"}), StoreError);
}

TEST(DatabaseTest, ReaderSeesUnsealedWritesAndChangesNoFile) {
  const TempDir dir;
  const auto writer = Database::OpenForWriting(dir.path());
  PutKeys(*writer, {"a"});
  writer->Seal();
  PutKeys(*writer, {"b"});
  const auto before = FolderContents(dir.path());
  EXPECT_THAT(KeysIn(*Database::OpenForReading(dir / "")), ElementsAre("a", "b"));
  EXPECT_EQ(FolderContents(dir.path()), before);
}

TEST(DatabaseTest, ReaderOutlivesItsFilesAndPutsOffCompaction) {
  const TempDir dir;
  auto writer = Database::OpenForWriting(dir / "db");
  for (int table = 0; table < 3; ++table) {
    PutKeys(*writer, {"a", "z", "k" + std::to_string(table)});
    writer->Seal();
  }
  writer.reset();
  const auto snapshot = Database::OpenForReading(dir / "db")->TakeSnapshot();
  std::filesystem::remove_all(dir / "db");
  // LevelDB asks for a compaction after a hundred reads that pass through a table in vain.
  for (int read = 0; read < 500; ++read) ASSERT_EQ(snapshot->Get("k0"), "value");
  EXPECT_THROW(Database::OpenForReading(dir / "db"), StoreDamaged);
}

TEST(DatabaseTest, ReadersBesideAWriterSeeWholeBatchesAndNeverGoBack) {
  const TempDir dir;
  auto writer = Database::OpenForWriting(dir.path(), {.scratch = true});
  std::atomic<std::size_t> written = 0;
  const auto read = [&](const std::stop_token& stop) {
    do {
      const std::size_t at_least = written;
      const auto reader = Database::OpenForReading(dir.path());
      const std::size_t seen = KeysIn(*reader, "a").size();
      ASSERT_GE(seen, at_least);
      ASSERT_EQ(KeysIn(*reader, "z").size(), seen);
    } while (!stop.stop_requested());
  };
  const std::jthread first(read);
  const std::jthread second(read);
  for (int i = 1; i <= 200; ++i) {
    PutKeys(*writer, {"a" + std::to_string(i), "z" + std::to_string(i)});
    ++written;
    if (i % 4 == 0) writer->Seal();
    if (i % 15 == 0) {
      writer.reset();
      writer = Database::OpenForWriting(dir.path(), {.scratch = true});
    }
  }
}

// Three sealed tables, of which each test damages copies.
class DamagedDatabaseTest : public testing::Test {
 protected:
  DamagedDatabaseTest() {
    const auto writer = Database::OpenForWriting(dir_ / "db", {.scratch = true});
    for (const std::string& key : keys_) {
      PutKeys(*writer, {key});
      writer->Seal();
    }
    files_ = FolderContents(dir_ / "db");
  }

  // Whether damage was noticed, once `name` holds `bytes` or is gone. Nothing may go missing.
  bool Notices(const std::string& name, const std::optional<std::string>& bytes) {
    CopyFolder(dir_ / "db", dir_ / "copy");
    std::filesystem::remove(dir_ / "copy" / name);
    if (bytes) WriteFile(dir_ / "copy" / name, *bytes);
    try {
      EXPECT_EQ(KeysIn(*Database::OpenForReading(dir_ / "copy")), keys_) << name;
      return false;
    } catch (const StoreDamaged&) {
      EXPECT_THROW(KeysIn(*Database::OpenForWriting(dir_ / "copy", {.scratch = true})),
                   StoreDamaged)
          << name;
      return true;
    }
  }

  const TempDir dir_;
  const Keys keys_{"a", "b", "c"};
  std::map<std::string, std::string> files_;
};

TEST_F(DamagedDatabaseTest, NoticesAnyLostFile) {
  EXPECT_EQ(files_.size(), 6);  // The tables, CURRENT, the manifest and the write-ahead log.
  for (const auto& [name, bytes] : files_) EXPECT_TRUE(Notices(name, std::nullopt)) << name;
}

TEST_F(DamagedDatabaseTest, NoticesAFileCutAtAnyByte) {
  for (const auto& [name, bytes] : files_) {
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      EXPECT_EQ(Notices(name, bytes.substr(0, size)), !name.ends_with(".log")) << name << size;
    }
  }
}

TEST_F(DamagedDatabaseTest, NoChangedByteLosesARecordUnnoticed) {
  for (const auto& [name, bytes] : files_) {
    int noticed = 0;
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      std::string changed = bytes;
      changed[at] ^= 0x10;
      noticed += Notices(name, changed);
    }
    EXPECT_GT(noticed, 0) << name;
  }
}

}  // namespace
}  // namespace afterglow::kv
