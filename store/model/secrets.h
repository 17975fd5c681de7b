#pragma once

// The secrets that Spark's default redaction misses: Azure's account keys, and passwords in URLs
// and in SQL text. Any thread may call.

#include <string>
#include <string_view>

#include "store/model/basics.h"

namespace afterglow {

// What Spark shows in place of a secret.
inline constexpr std::string_view kRedactedText = "*********(redacted)";

// These replace only the secret, and return whether there was one.
bool HideSecrets(std::string& text);
bool HideSecrets(Property& setting);

inline std::string WithoutSecrets(std::string text) {
  HideSecrets(text);
  return text;
}

}  // namespace afterglow
