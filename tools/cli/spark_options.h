#pragma once

// Spark's configuration, and the flags that exist for its sake.

#include "tools/cli/arguments.h"
#include "tools/history/presented_history.h"

namespace afterglow {

CommandOption PropertiesFileOption();
CommandOption RedactionOption();
std::vector<CommandOption> LogUrlOptions();

// Takes the redaction pattern and the S3 keys from --properties-file.
void ApplyReadingSettings(Arguments& arguments);
// Takes all that concerns a server from --properties-file and SPARK_HISTORY_OPTS, and logs what it
// cannot honour.
void ApplyServingSettings(Arguments& arguments);

// Gives nullopt if no pattern is named.
std::optional<Redactor> RedactorOf(const Arguments& arguments);
Presentation PresentationOf(const Arguments& arguments);

}  // namespace afterglow
