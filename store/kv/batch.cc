#include <leveldb/write_batch.h>

#include "store/kv/database.h"

namespace afterglow::kv {

Batch::Batch() : batch_(std::make_unique<leveldb::WriteBatch>()) {}
Batch::~Batch() = default;

void Batch::Put(std::string_view key, std::string_view value) {
  batch_->Put({key.data(), key.size()}, {value.data(), value.size()});
}

void Batch::Delete(std::string_view key) { batch_->Delete({key.data(), key.size()}); }

void Batch::Clear() { batch_->Clear(); }

bool Batch::empty() const { return bytes() == 0; }

std::size_t Batch::bytes() const {
  static const std::size_t header_bytes = leveldb::WriteBatch().ApproximateSize();
  return batch_->ApproximateSize() - header_bytes;
}

}  // namespace afterglow::kv
