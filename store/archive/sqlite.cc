#include "store/archive/sqlite.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <limits>
#include <system_error>
#include <utility>

#include "store/base/search.h"

namespace afterglow::sql {
namespace {

constexpr int kPatienceMillis = 60'000;  // For another process's change.

void CheckResult(int result, sqlite3* database) {
  const int kind = result & 0xff;
  if (kind == SQLITE_OK || kind == SQLITE_ROW || kind == SQLITE_DONE) return;
  const char* path = sqlite3_db_filename(database, "main");
  const std::string name = path != nullptr && *path != '\0' ? path : "the catalogue";
  if (kind == SQLITE_CORRUPT || kind == SQLITE_NOTADB || kind == SQLITE_ERROR) {
    throw CatalogueDamaged(fmt::format("{} is damaged: {}", name, sqlite3_errmsg(database)));
  }
  const int cause =
      kind == SQLITE_IOERR || kind == SQLITE_CANTOPEN ? sqlite3_system_errno(database) : 0;
  throw StoreError(
      fmt::format("{}: {}", name,
                  cause != 0 ? std::generic_category().message(cause) : sqlite3_errmsg(database)));
}

void HasBit(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  const auto* bits = static_cast<const unsigned char*>(sqlite3_value_blob(arguments[0]));
  const std::int64_t bit = sqlite3_value_int64(arguments[1]);
  const bool within = bit >= 0 && bit / 8 < sqlite3_value_bytes(arguments[0]);
  sqlite3_result_int(context, within ? bits[bit / 8] >> bit % 8 & 1 : 0);
}

void Fold(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  const auto* text = static_cast<const char*>(sqlite3_value_blob(arguments[0]));
  try {
    const std::string folded =
        Folded({text, static_cast<std::size_t>(sqlite3_value_bytes(arguments[0]))});
    sqlite3_result_text64(context, folded.data(), folded.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  } catch (const std::bad_alloc&) {
    sqlite3_result_error_nomem(context);
  }
}

// A null pointer would bind NULL.
const char* NeverNull(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

thread_local std::int64_t* budget = nullptr;
sqlite3_mem_methods unbudgeted;

// The size of a block is the allocator's to say, and may differ from what was asked for.
void* Reallocate(void* block, int size) {
  const int old_size = budget == nullptr || block == nullptr ? 0 : unbudgeted.xSize(block);
  if (budget != nullptr && size > old_size && size - old_size > *budget) {
    *budget = std::numeric_limits<std::int64_t>::min() / 2;
    return nullptr;
  }
  void* moved = block == nullptr ? unbudgeted.xMalloc(size) : unbudgeted.xRealloc(block, size);
  if (budget != nullptr && moved != nullptr) *budget -= unbudgeted.xSize(moved) - old_size;
  return moved;
}

int ConfigureLibrary() {
  sqlite3_config(SQLITE_CONFIG_GETMALLOC, &unbudgeted);
  sqlite3_mem_methods budgeted = unbudgeted;
  budgeted.xMalloc = [](int size) { return Reallocate(nullptr, size); };
  budgeted.xRealloc = Reallocate;
  budgeted.xFree = [](void* block) {
    if (budget != nullptr) *budget += unbudgeted.xSize(block);
    unbudgeted.xFree(block);
  };
  sqlite3_config(SQLITE_CONFIG_MALLOC, &budgeted);
  // Its own count of allocations is one lock for every thread.
  return sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

}  // namespace

MemoryBudget::MemoryBudget(std::int64_t* bytes) : outer_(std::exchange(budget, bytes)) {}

MemoryBudget::~MemoryBudget() { budget = outer_; }

Rows::Rows(sqlite3_stmt* statement, bool owned, std::span<const Value> arguments)
    : statement_(statement), owned_(owned) {
  int position = 0;
  for (const Value& argument : arguments) {
    int result = SQLITE_OK;
    ++position;
    if (const auto* number = std::get_if<std::int64_t>(&argument.value)) {
      result = sqlite3_bind_int64(statement, position, *number);
    } else if (const auto* real = std::get_if<double>(&argument.value)) {
      result = sqlite3_bind_double(statement, position, *real);
    } else if (const auto* text = std::get_if<std::string_view>(&argument.value)) {
      result = sqlite3_bind_text64(statement, position, NeverNull(*text), text->size(),
                                   SQLITE_TRANSIENT, SQLITE_UTF8);
    } else if (const auto* blob = std::get_if<Blob>(&argument.value)) {
      result = sqlite3_bind_blob64(statement, position, NeverNull(blob->bytes), blob->bytes.size(),
                                   SQLITE_TRANSIENT);
    }
    CheckResult(result, sqlite3_db_handle(statement));
  }
}

Rows::~Rows() {
  sqlite3_reset(statement_);
  owned_ ? sqlite3_finalize(statement_) : sqlite3_clear_bindings(statement_);
}

bool Rows::Next() {
  const int result = sqlite3_step(statement_);
  CheckResult(result, sqlite3_db_handle(statement_));
  return result == SQLITE_ROW;
}

bool Rows::IsNull(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

double Rows::Real(int column) const { return sqlite3_column_double(statement_, column); }

std::int64_t Rows::Int(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Rows::Bytes(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

void Connection::Close::operator()(sqlite3* database) const { sqlite3_close_v2(database); }

Connection::Connection(const std::string& uri, int flags) {
  [[maybe_unused]] static const int configured = ConfigureLibrary();
  sqlite3* database = nullptr;
  const int result = sqlite3_open_v2(uri.c_str(), &database,
                                     flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(database);
  CheckResult(result, database);
  sqlite3_busy_timeout(database, kPatienceMillis);
  // A reader that may not write can use the log's files only if they are there.
  int keep_log_files = 1;
  sqlite3_file_control(database, "main", SQLITE_FCNTL_PERSIST_WAL, &keep_log_files);
  CheckResult(sqlite3_create_function(database, "has_bit", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                      nullptr, HasBit, nullptr, nullptr),
              database);
  CheckResult(sqlite3_create_function(database, "folded", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                      nullptr, Fold, nullptr, nullptr),
              database);
}

Connection::~Connection() {
  for (const auto& [text, statement] : compiled_) sqlite3_finalize(statement);
}

void Connection::RunScript(const char* statements) {
  CheckResult(sqlite3_exec(database_.get(), statements, nullptr, nullptr, nullptr),
              database_.get());
}

sqlite3_stmt* Connection::Compile(const char* text) {
  sqlite3_stmt* statement = nullptr;
  CheckResult(sqlite3_prepare_v2(database_.get(), text, -1, &statement, nullptr), database_.get());
  return statement;
}

Rows Connection::Query(const char* text, std::initializer_list<Value> arguments) {
  return Query(text, std::span(arguments.begin(), arguments.size()));
}

Rows Connection::Query(const char* text, std::span<const Value> arguments) {
  sqlite3_stmt*& statement = compiled_[text];
  if (statement == nullptr) statement = Compile(text);
  return {statement, false, arguments};
}

std::optional<std::int64_t> Connection::Number(const char* text,
                                               std::initializer_list<Value> arguments) {
  Rows rows = Query(text, arguments);
  return rows.Next() ? std::optional(rows.Int(0)) : std::nullopt;
}

Rows Connection::QueryOnce(const std::string& text, std::span<const Value> arguments) {
  return {Compile(text.c_str()), true, arguments};
}

void Connection::Within(const char* begin, const std::function<void()>& work) {
  if (sqlite3_get_autocommit(database_.get()) == 0) return work();
  Run(begin);
  try {
    work();
    Run("COMMIT");
  } catch (...) {
    sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

void Connection::Transact(bool durable, const std::function<void()>& work) {
  if (sqlite3_get_autocommit(database_.get()) != 0) {
    RunScript(durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
  }
  Within("BEGIN IMMEDIATE", work);
}

void Connection::ReadTogether(const std::function<void()>& work) { Within("BEGIN", work); }

void Connection::CopyTo(Connection& to) {
  sqlite3_backup* backup = sqlite3_backup_init(to.database_.get(), "main", database_.get(), "main");
  if (backup != nullptr) sqlite3_backup_step(backup, -1);
  CheckResult(backup != nullptr ? sqlite3_backup_finish(backup) : SQLITE_IOERR, to.database_.get());
}

}  // namespace afterglow::sql
