#include "store/model/rdd.h"

namespace afterglow {

std::string StorageLevel::Description() const {
  std::string text;
  if (disk) text += "Disk ";
  if (memory) text += off_heap ? "Memory (off heap) " : "Memory ";
  text += deserialized ? "Deserialized " : "Serialized ";
  return text + std::to_string(replication) + "x Replicated";
}

}  // namespace afterglow
