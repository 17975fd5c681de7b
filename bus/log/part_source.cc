#include "bus/log/part_source.h"

namespace afterglow {

PartSource::PartSource(const LogPart& part) {
  if (!part.members.empty()) {
    decoder_ = std::make_unique<Decoder>(OpenMember(part));
  } else if (part.file.kind == FileInfo::Kind::kStream) {
    decoder_ = std::make_unique<Decoder>(stream_.emplace(part.file.path));
  } else {
    decoder_ = std::make_unique<Decoder>(file_.emplace(part.file));
  }
}

ByteSource& PartSource::OpenMember(const LogPart& part) {
  for (const std::size_t position : part.members) {
    std::unique_ptr<ArchiveReader> archive;
    if (archive_ == nullptr) {
      archive = std::make_unique<ArchiveReader>(part.file);
    } else {
      layers_.push_back(std::make_unique<Decoder>(*archive_));
      archive = std::make_unique<ArchiveReader>(*layers_.back());
    }
    archive_ = archive.get();
    layers_.push_back(std::move(archive));
    for (std::size_t i = 0; i <= position; ++i) {
      if (!archive_->NextMember()) throw std::runtime_error("no longer in the zip or tar file");
    }
  }
  return *archive_;
}

std::uint64_t PartSource::offset() const {
  if (file_) return file_->offset();
  return stream_ ? stream_->offset() : archive_->member_offset();
}

}  // namespace afterglow
