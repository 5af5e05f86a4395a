#include "kernels/cuda/families.h"

#include <array>

#include "kernels/cuda/diagonal/layout.h"
#include "kernels/cuda/layout/layout_plan.h"
#include "kernels/cuda/panel/layout.h"
#include "kernels/cuda/plain/plan.h"
#include "kernels/cuda/segmented/layout.h"
#include "kernels/cuda/sliced/layout.h"
#include "kernels/cuda/tiled/layout.h"
#include "kernels/cuda/two_four/plan.h"

namespace sparsewire {

std::span<const Kernel> CudaFamilies() {
  static constexpr std::array kFamilies = {
      Kernel{.name = "sliced",
             .instant = false,
             .deterministic = true,
             .build = NewLayoutPlan<sliced::LayOut>},
      Kernel{.name = "segmented", .instant = false, .build = NewLayoutPlan<segmented::LayOut>},
      Kernel{.name = "diagonal",
             .instant = false,
             .max_width = 1,
             .build = NewLayoutPlan<diagonal::LayOut>},
      Kernel{
          .name = "panel", .instant = false, .max_width = 1, .build = NewLayoutPlan<panel::LayOut>},
      Kernel{.name = "tiled",
             .instant = false,
             .min_width = 2,
             .build = NewLayoutPlan<tiled::LayOut, 1>},
      Kernel{.name = "small_tiled",
             .instant = false,
             .min_width = 2,
             .build = NewLayoutPlan<tiled::LayOut, 4>},
      Kernel{
          .name = "plain", .convolves = true, .max_width = 1, .build = NewPlan<plain::PlainPlan>},
      Kernel{.name = "wgmma_sp",
             .instant = false,
             .two_four_only = true,
             .convolves = true,
             .may_take = two_four::MayTake<two_four::Family::kWgmma>,
             .build = two_four::NewPlan<two_four::Family::kWgmma>},
      Kernel{.name = "mma_sp",
             .instant = false,
             .two_four_only = true,
             .convolves = true,
             .may_take = two_four::MayTake<two_four::Family::kMma>,
             .build = two_four::NewPlan<two_four::Family::kMma>},
  };
  return kFamilies;
}

}  // namespace sparsewire
