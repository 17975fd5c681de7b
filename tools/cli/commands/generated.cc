#include "tools/cli/commands/generated.h"

#include <fmt/core.h>

#include "tools/cli/arguments.h"

namespace afterglow {
namespace {

// Scripts that make a shell complete commands, options and paths.

bool TakesFolder(const CommandOption& option) { return option.value.starts_with("DIR"); }
bool TakesFile(const CommandOption& option) { return option.value.starts_with("FILE"); }

// Text for a description in zsh, which stands within single quotes.
std::string ZshDescription(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("\\[]:$`").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
    if (c == '\'') escaped += "\\''";
  }
  return escaped;
}

std::string ZshSpecification(const CommandOption& option) {
  const std::string help = ZshDescription(option.help);
  if (option.value.empty()) return fmt::format("'--{}[{}]'", option.name, help);
  std::string_view action = " ";
  if (TakesFolder(option)) action = "_files -/";
  if (TakesFile(option)) action = "_files";
  return fmt::format("'*--{}=[{}]:{}:{}'", option.name, help, ZshDescription(option.value), action);
}

// To be sourced.
std::string BashCompletion(std::span<const Command> commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("{} ", command.name);
    std::string options;
    std::string values;
    for (const CommandOption& option : command.options) {
      options += fmt::format("--{} ", option.name);
      if (option.value.empty()) continue;
      std::string_view kind = "text";
      if (TakesFolder(option)) kind = "folder";
      if (TakesFile(option)) kind = "file";
      values += fmt::format(" [--{}]={}", option.name, kind);
    }
    cases +=
        fmt::format("    {}) options='{}--help' takes=({} ) ;;\n", command.name, options, values);
  }
  return fmt::format(R"sh(# Bash completion for afterglow.
_afterglow() {{
  local word=$2 previous=$3 options=
  local -A takes=()
  # Bash splits --option=value into three words.
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  case ${{COMP_WORDS[1]}} in
{}  esac

  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    mapfile -t COMPREPLY < <(compgen -W '{}--help --version' -- "$word")
    return 0
  fi
  case ${{takes[${{previous:-none}}]-}},$word in
    text,*) ;;
    folder,*) compopt -o dirnames ;;
    ,-*) mapfile -t COMPREPLY < <(compgen -W "$options" -- "$word") ;;
    *) compopt -o default ;;
  esac
}}
complete -F _afterglow afterglow
)sh",
                     cases, names);
}

// To be saved as _afterglow in a folder of $fpath.
std::string ZshCompletion(std::span<const Command> commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("    '{}:{}'\n", command.name, ZshDescription(command.summary));
    cases += fmt::format("  {})\n    _arguments \\\n", command.name);
    for (const CommandOption& option : command.options) {
      cases += fmt::format("      {} \\\n", ZshSpecification(option));
    }
    cases += "      '--help[Show the help]' '*:operand:_files' ;;\n";
  }
  return fmt::format(R"sh(#compdef afterglow
if ((CURRENT == 2)); then
  local -a subcommands=(
{}  )
  _describe command subcommands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh",
                     names, cases);
}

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

// afterglow(1), in roff.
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

// docs/reference/commands.md.
std::string MarkdownReference(std::span<const Command> commands) {
  std::string page = fmt::format(
      "# Commands\n\nThis is what `afterglow COMMAND --help` prints, but for its examples. "
      "`afterglow --generate markdown`\nwrites this page.\n\nExit status: {}\n\n"
      "| Command | What it does |\n|---|---|\n",
      kExitStatuses);
  for (const Command& command : commands)
    page += fmt::format("| [`{0}`](#{0}) | {1} |\n", command.name, command.summary);
  for (const Command& command : commands) {
    const std::string help = HelpOf(command);
    page += fmt::format("\n## {}\n\n```text\n{}```\n", command.name,
                        help.substr(0, help.find("\nExamples:")));
  }
  return page;
}

}  // namespace

std::string Generated(std::string_view kind, std::span<const Command> commands) {
  if (kind == "man") return ManualPage(commands);
  if (kind == "markdown") return MarkdownReference(commands);
  if (kind == "bash") return BashCompletion(commands);
  if (kind == "zsh") return ZshCompletion(commands);
  throw UsageError("--generate takes one of man, markdown, bash and zsh");
}

}  // namespace afterglow
