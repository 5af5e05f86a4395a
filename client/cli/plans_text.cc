#include "client/cli/plans_text.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/catalog_commands.h"
#include "client/cli/typography.h"
#include "core/conv_geometry.h"

namespace sparsewire::cli {
namespace {

const char* ProductText(const PlanInfo& plan) {
  if (!plan.op) return kUnknown;
  if (plan.convolution) return NameOf(plan.op == Op::kNone ? ConvKind::kFprop : ConvKind::kDgrad);
  return std::array{"A x", "A^T x", "A^H x"}[static_cast<size_t>(*plan.op)];
}

std::string WidthsText(const PlanInfo& plan) {
  if (plan.deterministic || plan.convolution) return "any";
  if (plan.max_width == kMaxExtent) return absl::StrCat(plan.min_width, "+");
  if (plan.max_width == plan.min_width) return absl::StrCat(plan.min_width);
  return absl::StrCat(plan.min_width, "-", plan.max_width);
}

std::string KernelText(const std::string& kernel, int variant) {
  return variant == 0 ? OneLine(kernel) : absl::StrCat(OneLine(kernel), "/", variant);
}

std::string PerEntry(int64_t bytes, int64_t entries) {
  if (entries == 0) return "";
  return absl::StrFormat("%.2f", static_cast<double>(bytes) / static_cast<double>(entries));
}

std::string Remark(const PlanInfo& plan) {
  if (plan.deterministic) return "serves deterministic calls";
  if (plan.convolution) return "serves convolutions";
  if (plan.pending) return "serves; tuning";
  return plan.timed_width == 0 ? "serves"
                               : absl::StrCat("serves; timed at width ", plan.timed_width);
}

// `serving` is null if the kernel that serves has no time.
std::string Remark(const Candidate& rival, const Candidate* serving) {
  if (serving == nullptr) return "";
  if (rival.time < serving->time) return "faster, but not in memory";
  return absl::StrFormat("%.2fx as long", absl::FDivDuration(rival.time, serving->time));
}

void AddRows(const PlanInfo& plan, int64_t entries, Table& table) {
  const auto own = std::ranges::find_if(plan.candidates, [&](const Candidate& each) {
    return each.kernel == plan.kernel && each.failure.empty();
  });
  const Candidate* serving = own == plan.candidates.end() ? nullptr : &*own;
  table.push_back({ProductText(plan), WidthsText(plan), KernelText(plan.kernel, plan.variant),
                   PerEntry(plan.bytes, entries),
                   serving == nullptr ? "" : DurationText(serving->time), Remark(plan)});
  for (const Candidate& rival : plan.candidates) {
    const std::string kernel = KernelText(rival.kernel, rival.variant);
    if (!rival.failure.empty()) {
      table.push_back({"", "", kernel, "", "", "failed: " + OneLine(rival.failure)});
    } else if (&rival != serving) {
      table.push_back({"", "", kernel, PerEntry(rival.bytes, entries), DurationText(rival.time),
                       Remark(rival, serving)});
    }
  }
}

}  // namespace

std::string PlansText(std::span<const PlanInfo> plans, int64_t entries, absl::string_view indent) {
  Table table = {{"PRODUCT", "WIDTH", "KERNEL", "BYTES/ENTRY", "TIME", ""}};
  for (const PlanInfo& plan : plans) AddRows(plan, entries, table);
  return TableText(table, "lllrrl", indent);
}

}  // namespace sparsewire::cli
