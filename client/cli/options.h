// The kinds of value that an option takes. Each refuses a bad one with a message that quotes it.
// They are defined here so that only one file has to compile CLI11.
#pragma once

#include <CLI/CLI.hpp>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/typography.h"
#include "core/conv_geometry.h"
#include "core/error.h"
#include "core/sizes.h"

namespace sparsewire::cli {

inline void AddOperand(CLI::App& app, const std::string& name, std::string& target,
                       const std::string& help) {
  app.add_option(name, target, help)->required()->type_name("");
}

inline void AddMatrix(CLI::App& app, std::string& reference) {
  AddOperand(app, "NAME", reference, "A name, or NAME@VERSION");
}

// `take` returns false if the text is not what `wanted` describes.
inline CLI::Option* AddOption(CLI::App& app, const std::string& flag, const std::string& help,
                              const std::string& wanted,
                              const std::function<bool(const std::string&)>& take) {
  const auto parse = [=](const std::string& text) {
    if (!take(text)) throw CLI::ValidationError(flag, Quoted(text) + " is not " + wanted);
  };
  return app.add_option_function<std::string>(flag, parse, help);
}

// CLI11 would read 010 as octal and let a number that overflows pass, so Abseil reads integers.
inline std::optional<int64_t> ParseInteger(absl::string_view text, int64_t least, int64_t most) {
  int64_t number = 0;
  if (!absl::SimpleAtoi(text, &number) || number < least || number > most) return std::nullopt;
  return number;
}

template <typename Target>
CLI::Option* AddInteger(CLI::App& app, const std::string& flag, Target& target, int64_t least,
                        int64_t most, const std::string& help) {
  const auto take = [=, &target](const std::string& text) {
    const std::optional<int64_t> number = ParseInteger(text, least, most);
    if (number) target = *number;
    return number.has_value();
  };
  const std::string wanted = absl::StrCat("a whole number from ", least, " to ", most);
  return AddOption(app, flag, help, wanted, take)->type_name("N");
}

// Two or more whole numbers in one word.
struct IntegerList {
  char separator;
  size_t longest;
  int64_t least;  // Of each number.
  const char* example;
  size_t shortest = 2;
};

template <typename Integer>
CLI::Option* AddIntegers(CLI::App& app, const std::string& flag, std::vector<Integer>& target,
                         const IntegerList& list, const std::string& help) {
  const auto take = [=, &target](const std::string& text) {
    const std::string lower = absl::AsciiStrToLower(text);
    for (const absl::string_view part : absl::StrSplit(lower, list.separator)) {
      const std::optional<int64_t> number = ParseInteger(part, list.least, kMaxExtent);
      if (!number) return false;
      target.push_back(static_cast<Integer>(*number));
    }
    return target.size() >= list.shortest && target.size() <= list.longest;
  };
  return AddOption(app, flag, help, absl::StrCat("of the form ", list.example), take);
}

// "3,1" or "3x1" is a height and a width, and "3" is both.
inline std::optional<Size2d> ParseSize2d(absl::string_view text, int64_t least) {
  const std::vector<absl::string_view> parts = absl::StrSplit(text, absl::ByAnyChar(",xX"));
  const std::optional<int64_t> height = ParseInteger(parts.front(), least, kMaxExtent);
  const std::optional<int64_t> width = ParseInteger(parts.back(), least, kMaxExtent);
  if (parts.size() > 2 || !height || !width) return std::nullopt;
  return Size2d{*height, *width};
}

// Of at least 1 each way.
void AddSize2d(CLI::App& app, const std::string& flag, auto& target, const std::string& help) {
  const auto take = [&target](const std::string& text) {
    const std::optional<Size2d> size = ParseSize2d(text, 1);
    if (size) target = *size;
    return size.has_value();
  };
  const std::string wanted =
      absl::StrCat("one or two whole numbers from 1 to ", kMaxExtent, ", such as 2 or 2,1");
  AddOption(app, flag, help, wanted, take)->type_name("H[,W]");
}

inline void AddPadding(CLI::App& app, const std::string& flag, ConvGeometry& target,
                       const std::string& help) {
  const auto take = [&target](const std::string& text) {
    const std::optional<Size2d> size = ParseSize2d(text, 0);
    target.padding = size.value_or(Size2d());
    target.same_padding = absl::EqualsIgnoreCase(text, "same");
    return size || target.same_padding;
  };
  const std::string wanted = absl::StrCat("same, or one or two whole numbers from 0 to ",
                                          kMaxExtent, ", such as 1 or 1,0");
  AddOption(app, flag, help, wanted, take)->type_name("H[,W]");
}

// One of `choices`, as NameOf spells it.
void AddChoice(CLI::App& app, const std::string& flag, auto& target, const auto& choices,
               const std::string& help) {
  const auto take = [=, &target](const std::string& text) {
    for (const auto choice : choices) {
      if (!absl::EqualsIgnoreCase(text, NameOf(choice))) continue;
      target = choice;
      return true;
    }
    return false;
  };
  const std::string names =
      absl::StrJoin(choices, "|", [](std::string* out, auto choice) { *out += NameOf(choice); });
  AddOption(app, flag, help, "one of " + names, take)->type_name(names);
}

inline void AddMagnitude(CLI::App& app, const std::string& flag, std::optional<double>& target,
                         const std::string& help) {
  const auto take = [&target](const std::string& text) {
    return absl::SimpleAtod(text, &target.emplace()) && *target >= 0 && std::isfinite(*target);
  };
  AddOption(app, flag, help, "a finite number that is at least 0", take)->type_name("NUMBER");
}

inline void AddFraction(CLI::App& app, const std::string& flag, double& target,
                        const std::string& help) {
  const auto take = [&target](const std::string& text) {
    return absl::SimpleAtod(text, &target) && target >= 0 && target <= 1;
  };
  AddOption(app, flag, help, "a number from 0 to 1", take)->type_name("NUMBER");
}

// Takes one word each time that it is given, and takes it as it is.
inline CLI::Option* AddWords(CLI::App& app, const std::string& flag,
                             std::vector<std::string>& target, const std::string& type,
                             const std::string& help) {
  return app.add_option(flag, target, help)->allow_extra_args(false)->type_name(type);
}

// For a text file that does not show them.
inline void AddHeaderAndSeparator(CLI::App& app, std::optional<bool>& header,
                                  std::optional<char>& separator) {
  const auto take_separator = [&separator](const std::string& text) {
    constexpr std::array kNamed = {std::pair("tab", '\t'), std::pair("space", ' '),
                                   std::pair("comma", ','), std::pair("semicolon", ';'),
                                   std::pair("bar", '|')};
    for (const auto& [name, character] : kNamed) {
      if (text == name || text == std::string(1, character)) separator = character;
    }
    return separator.has_value();
  };
  AddOption(app, "--separator", "Text files: what parts the cells of a line",
            "tab, space, comma, semicolon or bar", take_separator)
      ->type_name("tab|space|comma|semicolon|bar");
  const auto take = [&header](const std::string& text) {
    header = absl::EqualsIgnoreCase(text, "yes");
    return *header || absl::EqualsIgnoreCase(text, "no");
  };
  AddOption(app, "--header", "Text files: whether the first row names the columns", "yes or no",
            take)
      ->type_name("yes|no");
}

inline CLI::Option* AddScalar(CLI::App& app, const std::string& flag, std::complex<double>& target,
                              const std::string& help) {
  const auto take = [&target](const std::string& text) {
    const std::optional<std::complex<double>> number = ParseComplex(text);
    if (number) target = *number;
    return number.has_value();
  };
  return AddOption(app, flag, help, "a number such as -0.5 or 1+2i", take)->type_name("NUMBER");
}

inline void AddDuration(CLI::App& app, const std::string& flag, const std::string& help,
                        const std::function<void(absl::Duration)>& set) {
  const auto take = [=](const std::string& text) {
    const std::optional<absl::Duration> duration = ParseDuration(text);
    if (duration) set(*duration);
    return duration.has_value();
  };
  AddOption(app, flag, help, "a duration such as 10s or 500ms", take)->type_name("TIME");
}

}  // namespace sparsewire::cli
