#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace afterglow {

// A path under tests/data, such as "generated/logs".
inline std::filesystem::path TestData(std::string_view relative) {
  return std::filesystem::path(AFTERGLOW_SOURCE_DIR) / "tests/data" / relative;
}

inline std::string ReadFile(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << in.rdbuf();
  return bytes.str();
}

inline void WriteFile(const std::filesystem::path& path, std::string_view bytes,
                      std::ios::openmode mode = std::ios::trunc) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary | mode) << bytes;
}

inline void AppendToFile(const std::filesystem::path& path, std::string_view bytes) {
  WriteFile(path, bytes, std::ios::app);
}

// An empty folder that goes away with this object.
class TempDir {
 public:
  TempDir() {
    std::string name = std::filesystem::temp_directory_path() / "afterglow-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
    path_ = name;
  }
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace afterglow
