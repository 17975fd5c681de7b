#include "store/model/secrets.h"

#include <re2/re2.h>

#include <memory>
#include <vector>

namespace afterglow {
namespace {

// In each, the first group stands before the secret and the second after it. An earlier pattern
// leaves nothing that a later one would cut differently.
constexpr std::string_view kSecretPatterns[] = {
    // user:password@host. A password that is not escaped may hold an @ itself.
    R"((://[^\s/:@'"]*:)[^\s/'"]+(@))",
    R"((jdbc:oracle:\w+:[^\s/@]+/)[^\s@]+(@))",
    // OPTIONS (password 'x'), "password" = "x", IDENTIFIED BY 'x'.
    R"(((?:(?:password|passwd|pwd|fs\.azure\.account\.key\.[\w.-]+)['"`]?\s*(?:=>?|:|,|\s)|identified\s+by)\s*')(?:[^'\\\n]|\\.|'')+('))",
    R"(((?:(?:password|passwd|pwd|fs\.azure\.account\.key\.[\w.-]+)['"`]?\s*(?:=>?|:|\s)|identified\s+by)\s*")(?:[^"\\\n]|\\.)+("))",
    // ?password=x&, ;PWD={x;y}; and --conf KEY=x. In a plan, "password#12" is a column.
    R"(((?:password|passwd|pwd)=\{)[^}\n]+(\}))",
    R"(((?:password|passwd|[;?&]pwd|accountkey|fs\.azure\.account\.key\.[\w.-]+\s*)=)[^\s;&,'"{*\])][^\s;&,'"\])]*())",
    R"((\bset\s+[\w.-]*(?:password|fs\.azure\.account\.key\.[\w.-]+)\s*=\s+)[^\s;'"*][^\s;]*())",
};

struct SecretFinder {
  SecretFinder() {
    RE2::Options options(RE2::Latin1);
    options.set_case_sensitive(false);
    std::string alternatives;
    for (const std::string_view pattern : kSecretPatterns) {
      each.push_back(std::make_unique<RE2>(std::string(pattern), options));
      alternatives.append(alternatives.empty() ? "" : "|").append(pattern);
    }
    any = std::make_unique<RE2>(alternatives, options);
  }

  std::unique_ptr<RE2> any;  // One pass says that most texts have none.
  std::vector<std::unique_ptr<RE2>> each;
};

}  // namespace

bool HideSecrets(std::string& text) {
  if (text.find_first_of("@='\"") == std::string::npos) return false;
  static const auto* const finder = new SecretFinder;  // Outlives every thread.
  if (!RE2::PartialMatch(text, *finder->any)) return false;
  const std::string replacement = std::string("\\1").append(kRedactedText).append("\\2");
  for (const auto& pattern : finder->each) RE2::GlobalReplace(&text, *pattern, replacement);
  return true;
}

bool HideSecrets(Property& setting) {
  constexpr std::string_view kAzureKey = "fs.azure.account.key";
  const std::size_t at = setting.key.find(kAzureKey);
  // Not fs.azure.account.keyprovider, which names a class.
  if (at == std::string::npos || setting.key.compare(at + kAzureKey.size(), 8, "provider") == 0)
    return HideSecrets(setting.value);
  setting.value = kRedactedText;
  return true;
}

}  // namespace afterglow
