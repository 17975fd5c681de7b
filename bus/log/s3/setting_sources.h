#pragma once

#include <string>
#include <string_view>

#include "store/model/basics.h"

namespace afterglow::s3 {

// The three places where a bucket's settings are written. An absent setting is empty.
class SettingSources {
 public:
  // Reads AWS's profile files. Throws std::runtime_error if they are damaged, or lack the profile
  // that AWS_PROFILE names.
  SettingSources(const Properties& hadoop_keys, std::string_view bucket);

  // fs.s3a.bucket.BUCKET.NAME, or else fs.s3a.NAME.
  std::string Hadoop(std::string_view name) const;
  static std::string Variable(const char* name);
  std::string Profile(std::string_view name) const;

 private:
  const Properties& hadoop_keys_;
  std::string bucket_;
  Properties profile_;
};

// The first that is not empty.
std::string FirstGiven(std::initializer_list<std::string> values);

}  // namespace afterglow::s3
