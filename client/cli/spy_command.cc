#include "client/cli/spy_command.h"

#include <png.h>

#include <array>
#include <cmath>

#include "absl/strings/match.h"
#include "client/cli/catalog_commands.h"
#include "client/cli/drawing.h"
#include "core/io/file.h"

namespace sparsewire::cli {
namespace {

using Color = std::array<uint8_t, 3>;
using Palette = std::array<Color, 256>;

// White, and then from a blue that still shows as a lone pixel to one that is nearly black.
Palette Blues() {
  constexpr Color kThinnest = {120, 175, 225};
  constexpr Color kDensest = {5, 20, 70};
  Palette palette = {Color{255, 255, 255}};
  for (size_t shade = 1; shade < palette.size(); ++shade) {
    const double share = static_cast<double>(shade) / (palette.size() - 1);
    for (size_t channel = 0; channel < kThinnest.size(); ++channel) {
      palette[shade][channel] =
          std::lround(std::lerp(kThinnest[channel], kDensest[channel], share));
    }
  }
  return palette;
}

absl::StatusOr<std::string> EncodePng(const Drawing& drawing) {
  const Palette palette = Blues();
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = static_cast<png_uint_32>(drawing.width),
                     .height = static_cast<png_uint_32>(drawing.height),
                     .format = PNG_FORMAT_RGB_COLORMAP,
                     .colormap_entries = palette.size()};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string png(size, '\0');
  if (png_image_write_to_memory(&image, png.data(), &size, /*convert_to_8_bit=*/0,
                                drawing.shades.data(), /*row_stride=*/0, palette.data()) == 0) {
    return absl::InternalError(absl::StrCat("cannot make a PNG: ", image.message));
  }
  png.resize(size);
  return png;
}

}  // namespace

absl::StatusOr<Drawn> Run(const Client& client, const SpyArguments& arguments) {
  if (!absl::EndsWithIgnoreCase(arguments.output, ".png")) {
    return Error(reason::kInvalidFile, Quoted(arguments.output), ": the name must end in .png");
  }
  ASSIGN_OR_RETURN(const Matrix matrix, client.Open(arguments.reference));
  ASSIGN_OR_RETURN(const Description description,
                   matrix.Describe({.picture_size = arguments.size}));
  if (!description.structure) return Error(reason::kBadReply, "the server sent no picture");
  const VersionInfo& version = description.version;
  const Drawing drawing =
      Draw(description.structure->picture, {StackedRows(version), version.columns}, arguments.size);
  ASSIGN_OR_RETURN(std::string png, EncodePng(drawing));
  RETURN_IF_ERROR(WriteFile(arguments.output, absl::Cord(std::move(png))));
  return Drawn{matrix.name(), version, arguments.output, drawing.width, drawing.height};
}

}  // namespace sparsewire::cli
