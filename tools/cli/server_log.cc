#include "tools/cli/server_log.h"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include "store/model/enums.h"
#include "tools/cli/terminal.h"

namespace afterglow {
namespace {

// Messages quote file names, logs and requests, none of which may forge a line.
class PrintableMessage final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm&,
              spdlog::memory_buf_t& line) override {
    const std::string text = Printable({message.payload.data(), message.payload.size()});
    line.append(text.data(), text.data() + text.size());
  }
  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<PrintableMessage>();
  }
};

spdlog::level::level_enum LogLevelNamed(const std::string& name) {
  for (const char* known : {"debug", "info", "warn", "warning", "error", "off"}) {
    if (EqualsIgnoringCase(name, known)) return spdlog::level::from_str(known);
  }
  throw UsageError("--log-level takes debug, info, warning, error or off, not '" + name + "'");
}

}  // namespace

CommandOption LogLevelOption() {
  return {"log-level", "LEVEL", "debug (every request), info (the default), warning, error or off"};
}

void StartServerLog(const Arguments& arguments) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<PrintableMessage>('*').set_pattern("%Y-%m-%dT%T.%eZ %l %*");
  auto logger = std::make_shared<spdlog::logger>("afterglow",
                                                 std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_formatter(std::move(formatter));
  logger->set_level(LogLevelNamed(arguments.Text("log-level").value_or("info")));
  spdlog::set_default_logger(std::move(logger));
}

}  // namespace afterglow
