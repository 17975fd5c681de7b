#include "bus/log/s3/setting_sources.h"

#include <fmt/core.h>

#include <boost/property_tree/ini_parser.hpp>
#include <cstdlib>
#include <fstream>

#include "bus/log/names.h"

namespace afterglow::s3 {
namespace {

std::string ProfileFile(const char* variable, std::string_view name) {
  const std::string home = SettingSources::Variable("HOME");
  return FirstGiven({SettingSources::Variable(variable),
                     home.empty() ? "" : fmt::format("{}/.aws/{}", home, name)});
}

void AppendIniSection(const std::string& path, const std::string& section, Properties& settings) {
  std::ifstream file(path);
  if (!file) return;
  boost::property_tree::ptree sections;
  try {
    boost::property_tree::read_ini(file, sections);
  } catch (const boost::property_tree::ini_parser_error& error) {
    throw std::runtime_error(fmt::format("{}, line {}: {}", path, error.line(), error.message()));
  }
  const auto found = sections.find(section);
  if (found == sections.not_found()) return;
  for (const auto& [key, value] : found->second) settings.push_back({LowerCase(key), value.data()});
}

}  // namespace

SettingSources::SettingSources(const Properties& hadoop_keys, std::string_view bucket)
    : hadoop_keys_(hadoop_keys), bucket_(bucket) {
  const std::string name = FirstGiven({Variable("AWS_PROFILE"), "default"});
  const bool is_default = name == "default";
  AppendIniSection(ProfileFile("AWS_CONFIG_FILE", "config"), is_default ? name : "profile " + name,
                   profile_);
  AppendIniSection(ProfileFile("AWS_SHARED_CREDENTIALS_FILE", "credentials"), name, profile_);
  if (profile_.empty() && !is_default) {
    throw std::runtime_error(fmt::format("AWS_PROFILE names '{}', which no file defines", name));
  }
}

std::string SettingSources::Hadoop(std::string_view name) const {
  auto value = FindProperty(hadoop_keys_, fmt::format("fs.s3a.bucket.{}.{}", bucket_, name));
  if (!value) value = FindProperty(hadoop_keys_, fmt::format("fs.s3a.{}", name));
  return std::string(WithoutOuterSpace(value.value_or("")));
}

std::string SettingSources::Variable(const char* name) {
  const char* value = std::getenv(name);
  return std::string(WithoutOuterSpace(value == nullptr ? "" : value));
}

std::string SettingSources::Profile(std::string_view name) const {
  return std::string(FindProperty(profile_, name).value_or(""));
}

std::string FirstGiven(std::initializer_list<std::string> values) {
  for (const std::string& value : values) {
    if (!value.empty()) return value;
  }
  return "";
}

}  // namespace afterglow::s3
