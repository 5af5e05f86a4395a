#include "core/utf8.h"

#include <algorithm>
#include <locale>

namespace sparsewire {

size_t Utf8Length(absl::string_view text) {
  using Decoder = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  const auto* bytes = reinterpret_cast<const char8_t*>(text.data());
  // libstdc++ 12 lets surrogates through.
  const auto* end = std::adjacent_find(bytes, bytes + text.size(),
                                       [](char8_t a, char8_t b) { return a == 0xed && b >= 0xa0; });
  std::mbstate_t state{};
  return std::use_facet<Decoder>(std::locale::classic()).length(state, bytes, end, text.size());
}

}  // namespace sparsewire
