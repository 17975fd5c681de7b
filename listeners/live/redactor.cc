#include "listeners/live/redactor.h"

#include <re2/re2.h>

#include <algorithm>
#include <stdexcept>

#include "store/model/application.h"
#include "store/model/secrets.h"
#include "store/model/streaming.h"

namespace afterglow {

Redactor::Redactor() {
  static const Redactor usual(kDefaultPattern);  // Compiling costs more than most small logs.
  pattern_ = usual.pattern_;
}

Redactor::Redactor(std::string_view pattern)
    : pattern_(std::make_shared<const RE2>(std::string(pattern), RE2::Quiet)) {
  if (!pattern_->ok()) throw std::invalid_argument("bad redaction pattern: " + pattern_->error());
}

void Redactor::Redact(Properties& properties) const {
  for (Property& property : properties) {
    if (RE2::PartialMatch(property.key, *pattern_) ||
        RE2::PartialMatch(property.value, *pattern_)) {
      property.value = kRedactedText;
    }
  }
}

void Redactor::Redact(std::string& text) const {
  if (RE2::PartialMatch(text, *pattern_)) text = kRedactedText;
}

void Redactor::Redact(Environment& environment) const {
  for (Properties* section :
       {&environment.spark, &environment.hadoop, &environment.system, &environment.metrics}) {
    Redact(*section);
  }
}

const Environment& Redactor::AsStored(const Environment& logged) const {
  // Hadoop's thousand settings are half of a small log, and the same for all of a cluster's runs.
  struct Last {
    std::shared_ptr<const RE2> pattern;
    Environment logged;
    Environment stored;
  };
  thread_local Last last;
  if (last.pattern != pattern_) last = {pattern_};
  for (const auto section :
       {&Environment::jvm, &Environment::spark, &Environment::hadoop, &Environment::system,
        &Environment::metrics, &Environment::classpath}) {
    if (logged.*section == last.logged.*section) continue;
    Properties stored = logged.*section;
    if (section != &Environment::jvm && section != &Environment::classpath) Redact(stored);
    std::ranges::sort(stored);
    last.stored.*section = std::move(stored);
    last.logged.*section = logged.*section;
  }
  return last.stored;
}

void Redactor::Redact(StreamingProgress& report) const {
  for (SourceProgress& source : report.sources) {
    Redact(source.description);
    for (auto* offset : {&source.start_offset, &source.end_offset, &source.latest_offset}) {
      if (offset->has_value()) Redact(**offset);
    }
    Redact(source.metrics);
  }
  Redact(report.sink.description);
  Redact(report.sink.metrics);
}

}  // namespace afterglow
