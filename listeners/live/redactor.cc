#include "listeners/live/redactor.h"

#include <re2/re2.h>

#include <stdexcept>

#include "store/model/application.h"
#include "store/model/streaming.h"

namespace afterglow {
namespace {

constexpr std::string_view kRedactedText = "*********(redacted)";

}  // namespace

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
