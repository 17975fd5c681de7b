#include "bus/log/remote.h"

#include <atomic>

#include "bus/log/s3/s3_location.h"

namespace afterglow {
namespace {

std::atomic<int> remote_interruptions = 0;

}  // namespace

bool IsRemote(std::string_view location) { return IsS3Location(location); }

RemoteInterruption::RemoteInterruption() { ++remote_interruptions; }
RemoteInterruption::~RemoteInterruption() { --remote_interruptions; }
bool RemoteInterruption::IsActive() { return remote_interruptions > 0; }

}  // namespace afterglow
