#pragma once

// What the name of a file says about it. Letter case never matters. Private to bus/log.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace afterglow {

std::string LowerCase(std::string_view text);
std::string PercentDecoded(std::string_view text);
std::string_view WithoutOuterSpace(std::string_view text);
std::string_view BaseName(std::string_view path);
std::string_view FolderName(std::string_view path);

// True for dot files, such as Hadoop's checksums, and for what a Mac adds to an archive.
bool IsHidden(std::string_view relative_path);

// True also where the file was packed afterwards, as in "app.inprogress.gz".
bool IsNamedInProgress(std::string_view path);
std::string_view WithoutInProgress(std::string_view path);

// The name of a file that is one of several that make a log.
struct PartName {
  enum class Role {
    kNumbered,  // events_N_BASE[.CODEC]
    kCompact,   // events_N_BASE[.CODEC].compact, which stands for parts 1 to N
    kMarker,    // appstatus_BASE[.inprogress]
    kDated,     // Databricks: eventlog-YYYY-MM-DD--HH-MM[.gz]
    kCurrent,   // Databricks: eventlog, the newest part
  };

  Role role = Role::kNumbered;
  std::string family;       // The same for all files of one log: BASE, or empty for Databricks.
  std::uint64_t order = 0;  // N, or the digits of the date.
};

std::optional<PartName> ParsePartName(std::string_view path);

}  // namespace afterglow
