#include "tools/history/store_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>

#include "store/kv/database.h"
#include "store/kv/file.h"
#include "store/kv/key.h"
#include "store/schema/codec.h"

namespace afterglow {
namespace {

constexpr std::string_view kFormatFile = "FORMAT";
constexpr std::string_view kNewFormatFile = "FORMAT.new";
constexpr std::string_view kFormatLabel = "afterglow store ";

// What a writer that died at once leaves, and what systems put into empty folders.
bool MayPrecedeStore(std::string_view name) {
  return name == "WRITER" || name == kNewFormatFile || name == "lost+found" || name == ".DS_Store";
}

void CheckFormat(const std::filesystem::path& root) {
  std::string text(64, '\0');
  text.resize(kv::File(root / kFormatFile, O_RDONLY).ReadAt(0, text));
  std::optional<std::int64_t> format;
  if (text.starts_with(kFormatLabel)) {
    text.erase(0, kFormatLabel.size());
    format = ParseInt(text.substr(0, text.find_first_of("\r\n")));
  }
  if (!format || *format < 1) {
    throw StoreError(fmt::format("{} is not an Afterglow store: its {} file names no format",
                                 root.string(), kFormatFile));
  }
  if (*format > kStoreFormat) {
    throw StoreError(
        fmt::format("{} has store format {}, but this release reads only up to format {}: use a "
                    "newer Afterglow",
                    root.string(), *format, kStoreFormat));
  }
}

void DeleteTree(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  if (error) kv::ThrowFileError("delete", path, error);
}

void Rename(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::error_code error;
  std::filesystem::rename(from, to, error);
  if (error) kv::ThrowFileError("move", from, error);
}

}  // namespace

bool PathExists(const std::filesystem::path& path) {
  std::error_code error;
  const bool exists = std::filesystem::exists(path, error);
  if (error) kv::ThrowFileError("read", path, error);
  return exists;
}

std::string AttemptFolderName(const AttemptSummary& attempt, std::int64_t generation) {
  constexpr std::size_t kMaxReadable = 64;
  std::string readable = attempt.app_id;
  std::string ids;
  kv::AppendKeyPart(ids, attempt.app_id);
  if (attempt.attempt_id) {
    readable += '_' + *attempt.attempt_id;
    kv::AppendKeyPart(ids, *attempt.attempt_id);
  }
  readable.resize(std::min(readable.size(), kMaxReadable));
  for (char& c : readable) {
    const bool plain = (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    if (!plain && c != '-') c = '_';
  }
  const XXH128_hash_t hash = XXH3_128bits(ids.data(), ids.size());
  return fmt::format("{}.{:016x}{:016x}.{}", readable, hash.high64, hash.low64, generation);
}

std::optional<std::int64_t> GenerationOf(std::string_view folder_name) {
  if (folder_name.starts_with('.') || std::ranges::count(folder_name, '.') != 2)
    return std::nullopt;
  return ParseInt(folder_name.substr(folder_name.rfind('.') + 1));
}

StoreFolder StoreFolder::Open(const std::filesystem::path& path) {
  if (!PathExists(path)) throw StoreError("there is no store at " + path.string());
  const std::vector<std::string> names = kv::ListFolder(path);
  if (PathExists(path / kFormatFile)) {
    CheckFormat(path);
  } else if (!std::ranges::all_of(names, MayPrecedeStore)) {
    throw StoreError(fmt::format("{} is not an Afterglow store: it is not empty and has no {} file",
                                 path.string(), kFormatFile));
  }
  return StoreFolder(path);
}

StoreFolder StoreFolder::OpenOrCreate(const std::filesystem::path& path) {
  return Open(kv::CreateFolder(path));
}

std::vector<std::string> StoreFolder::ListAttempts() const {
  std::vector<std::string> names = kv::ListFolder(attempts());
  std::erase_if(names, [](const std::string& name) { return !GenerationOf(name); });
  return names;
}

void StoreFolder::Prepare() const {
  if (!PathExists(root_ / kFormatFile)) {
    kv::File format(root_ / kNewFormatFile, O_WRONLY | O_CREAT | O_TRUNC);
    format.Append(fmt::format("{}{}\n", kFormatLabel, kStoreFormat));
    format.Sync();
    Move(root_ / kNewFormatFile, root_ / kFormatFile);
  }
  DeleteTree(temporary());
  kv::CreateFolder(temporary());
  kv::CreateFolder(attempts());
}

void StoreFolder::Move(const std::filesystem::path& from, const std::filesystem::path& to) const {
  Rename(from, to);
  kv::SyncFolder(to.parent_path());
}

void StoreFolder::Discard(const std::filesystem::path& folder) const {
  if (!PathExists(folder)) return;
  const std::filesystem::path doomed = temporary() / folder.filename();
  if (doomed != folder) Rename(folder, doomed);
  DeleteTree(doomed);
}

std::filesystem::path StoreFolder::SetAside(const std::filesystem::path& folder) const {
  const std::filesystem::path base = kv::CreateFolder(root_ / "damaged") / folder.filename();
  std::filesystem::path place = base;
  for (int copy = 2; PathExists(place); ++copy) place = fmt::format("{}-{}", base.string(), copy);
  Move(folder, place);
  return place;
}

}  // namespace afterglow
