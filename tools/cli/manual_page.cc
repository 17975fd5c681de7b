#include "tools/cli/manual_page.h"

#include <fmt/core.h>

#include "tools/cli/arguments.h"

namespace afterglow {
namespace {

// Roff that prints `text` as it is, so that a flag or an example can be pasted into a shell.
std::string Roff(std::string_view text) {
  std::string roff;
  for (const char c : text) {
    switch (c) {
      case '\\':
        roff += "\\e";
        break;
      case '-':
        roff += "\\-";
        break;
      case '\'':
        roff += "\\(aq";
        break;
      case '`':
        roff += "\\(ga";
        break;
      case '~':
        roff += "\\(ti";
        break;
      case '^':
        roff += "\\(ha";
        break;
      case '.':
        roff += roff.empty() || roff.back() == '\n' ? "\\&." : ".";
        break;
      default:
        roff += c;
    }
  }
  return roff;
}

std::string ManualSection(const Command& command) {
  std::string section = fmt::format(".SS {}\n\\fB{}\\fR\n.PP\n{}.\n", command.name,
                                    Roff(SynopsisOf(command)), Roff(command.summary));
  if (!command.notes.empty()) section += Roff(command.notes) + '\n';
  for (const CommandOption& option : command.options) {
    section += fmt::format(".TP\n\\fB\\-\\-{}\\fR", Roff(option.name));
    if (!option.value.empty()) section += fmt::format(" \\fI{}\\fR", Roff(option.value));
    section += fmt::format("\n{}\n", Roff(option.help));
  }
  section += ".PP\nExamples:\n.RS 4\n.EX\n";
  for (const std::string_view example : command.examples) {
    section += fmt::format("afterglow {} {}\n", command.name, Roff(example));
  }
  // .EE turns hyphenation back on, which would split paths.
  return section + ".EE\n.RE\n.nh\n";
}

}  // namespace

std::string ManualPage(std::span<const Command> commands) {
  std::string page = fmt::format(R"(.TH AFTERGLOW 1 "" "afterglow {}" "User Commands"
.nh
.ad l
.SH NAME
afterglow \- history server and command line for Apache Spark event logs
.SH SYNOPSIS
\fB{}\fR
.SH DESCRIPTION
{}
.PP
Every command takes \fB\-\-help\fR.
\fBafterglow \-\-version\fR prints the version.
.SH COMMANDS
)",
                                 AFTERGLOW_VERSION, Roff(kProgramSynopsis), Roff(kProgramPurpose));
  for (const Command& command : commands) page += ManualSection(command);
  return page + fmt::format(".SH EXIT STATUS\n{}\n", Roff(kExitStatuses));
}

}  // namespace afterglow
