#include "tools/cli/commands/program.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "tools/cli/arguments.h"
#include "tools/cli/commands/generated.h"
#include "tools/cli/spark_options.h"
#include "tools/cli/store_options.h"
#include "tools/cli/terminal/terminal.h"

namespace afterglow {
namespace {

// In the order of the help.
constexpr Command (*kCommands[])() = {
    IngestCommand,    ServeCommand, WatchCommand,     AppsCommand, DiagnoseCommand,  CompareCommand,
    ReportCommand,    TuneCommand,  SelectCommand,    JobsCommand, StagesCommand,    TasksCommand,
    ExecutorsCommand, SqlCommand,   StreamingCommand, EnvCommand,  AnomaliesCommand, QueryCommand,
    ExportCommand,    McpCommand,   VerifyCommand,    MarkCommand, RemoveCommand,    BackupCommand,
    RestoreCommand,   BenchCommand,
};

Command Completed(Command (*describe)()) {
  Command command = describe();
  const auto store = std::ranges::find(command.options, StoreOption().name, &CommandOption::name);
  if (store != command.options.end()) command.options.insert(store + 1, ArchiveOption());
  return command;
}

std::string ProgramHelp() {
  std::string help =
      fmt::format("Usage: {}\n\n{}\n\nCommands:\n", kProgramSynopsis, kProgramPurpose);
  for (const auto describe : kCommands) {
    const Command command = describe();
    help += fmt::format("  {:<11}{}\n", command.name, command.summary);
  }
  help += R"(
Examples:
  afterglow ingest /var/log/spark-events
  afterglow apps
  afterglow report --since 7d
  afterglow stages app-20250301120000-0007 --sort -duration --limit 10
  afterglow jobs ./eventlog.zstd --status failed
  afterglow query 'applications/app-20250301120000-0007/sql/2'

'afterglow COMMAND --help' describes a command; 'afterglow --version' prints the version.
'afterglow --generate man|markdown|bash|zsh' prints the reference, or a shell's completion.
)";
  return help + fmt::format("Exit status: {}\n", kExitStatuses);
}

std::string Generate(std::span<const std::string> words) {
  std::vector<Command> commands;
  for (const auto describe : kCommands) commands.push_back(Completed(describe));
  return Generated(words.size() == 1 ? words.front() : "", commands);
}

Command CommandNamed(std::string_view name) {
  for (const auto describe : kCommands) {
    if (Command command = Completed(describe); command.name == name) return command;
  }
  throw UsageError(fmt::format("'{}' is not a command; see 'afterglow --help'", name));
}

ExitStatus RunCommand(std::span<const std::string> words) {
  if (words.empty()) throw UsageError("name a command; see 'afterglow --help'");
  const std::string& first = words.front();
  if (first == "--version") {
    Print("afterglow " AFTERGLOW_VERSION "\n");
    return ExitStatus::kDone;
  }
  if (first == "--generate") {
    Print(Generate(words.subspan(1)));
    return ExitStatus::kDone;
  }
  if (first == "--help" || first == "-h" || first == "help") {
    Print(words.size() > 1 ? HelpOf(CommandNamed(words[1])) : ProgramHelp());
    return ExitStatus::kDone;
  }
  const Command command = CommandNamed(first);
  Arguments arguments(command, words.subspan(1));
  if (arguments.Has("help")) {
    Print(HelpOf(command));
    return ExitStatus::kDone;
  }
  if (command.name != "serve") ApplyReadingSettings(arguments);  // It takes more, once it can log.
  return command.run(arguments);
}

}  // namespace

ExitStatus RunProgram(std::span<const std::string> words) {
  ExitStatus status = ExitStatus::kDone;
  try {
    status = RunCommand(words);
    FlushOutput();
    return status;
  } catch (const OutputClosed&) {
    return status;
  } catch (const CommandError& error) {
    Warn(error.what());
    return error.status();
  } catch (const std::exception& error) {
    Warn(error.what());
    return ExitStatus::kFailed;
  }
}

}  // namespace afterglow
