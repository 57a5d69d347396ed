#include "harness/prove/graph_model.hpp"

namespace assay::prove {

Polynomial Layout::extent() const {
  Polynomial last;
  for (size_t i = 0; i < sizes.size(); ++i) last = last + (sizes[i] - 1) * strides[i];
  return last + 1;
}

View GraphModel::allocate(Storage storage, bool is_fresh) {
  View view{static_cast<int>(storages.size()), static_cast<int>(contents.size()), 0, storage.layout};
  storages.push_back(std::move(storage));
  contents.push_back({.is_fresh = is_fresh});
  return view;
}

}  // namespace assay::prove
