#include "tools/api/full_target.h"
#include "tools/history/store.h"
#include "tools/library/afterglow.h"

namespace afterglow {

struct StatusStoreReader::Impl {
  explicit Impl(const std::filesystem::path& path) : store(path), api(store, SystemClock()) {}

  Store store;
  const Api api;
};

StatusStoreReader::StatusStoreReader(const std::filesystem::path& path)
    : impl_(std::make_unique<Impl>(path)) {}

StatusStoreReader::~StatusStoreReader() = default;

StatusStoreReader::Answer StatusStoreReader::Get(std::string_view route) const {
  try {
    impl_->store.Refresh();
    const Response response = impl_->api.Get(FullTarget(route));
    return {response.status, response.Text()};
  } catch (const std::runtime_error& error) {
    return {kHttpInternalError, error.what()};
  }
}

}  // namespace afterglow
