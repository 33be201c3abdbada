// Reads values from a user's JSON, and throws an InputError that names the place if one has the wrong type.
#pragma once

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "result/name_limit.hpp"
#include "result/result.hpp"
#include "support/errors.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace contend {

class CheckedJson {
 protected:
  explicit CheckedJson(const std::string& source) : source_(source) {}

  static std::string json_excerpt(const Json& value) { return abbreviate(json_line(value)); }

  [[noreturn]] void refuse(const std::string& fault) const {
    throw InputError(fmt::format("{}: {}", source_, fault));
  }

  [[noreturn]] void expected(std::string_view kind, std::string_view what, const Json& value) const {
    const std::string place = row_ != nullptr ? " in the row " + json_excerpt(*row_) : "";
    refuse(fmt::format("{}{} must be {}, not {}", abbreviate(what), place, kind, json_excerpt(value)));
  }

  const Json& array(const Json& value, std::string_view what) const {
    if (!value.is_array() && !value.is_null()) expected("an array", what, value);
    return value;
  }

  const Json::object_t& members(const Json& value, std::string_view what) const {
    if (!value.is_object()) expected("an object", what, value);
    return value.get_ref<const Json::object_t&>();
  }

  std::string text(const Json& value, std::string_view what) const {
    if (value.is_structured()) expected("a string", what, value);
    return value.is_string() ? value.get<std::string>() : value.is_null() ? "" : value.dump();
  }

  void check_name(std::string_view name) const { check_name_length(name, source_); }

  // Converters from spreadsheets quote their numbers, and leave an empty string for an empty cell.
  std::optional<double> number(const Json& value, std::string_view what) const {
    if (value.is_number()) return value.get<double>();
    if (value.is_null()) return std::nullopt;
    if (!value.is_string()) expected("a number or null", what, value);
    const std::string_view digits = trim(value.get_ref<const std::string&>());
    if (digits.empty()) return std::nullopt;
    double parsed = 0;
    const auto [rest, error] = std::from_chars(digits.begin(), digits.end(), parsed);
    if (error != std::errc() || rest != digits.end() || !std::isfinite(parsed)) {
      expected("a number or null", what, value);
    }
    return parsed;
  }

  std::optional<double> amount(const Json& value, std::string_view what) const {
    const std::optional<double> parsed = number(value, what);
    if (parsed && (*parsed < 0 || *parsed > kMaxThroughput)) expected("from 0 to 1e15, or null", what, value);
    return parsed;
  }

  std::uint64_t whole(const Json& value, std::string_view what, double min, double max) const {
    const double parsed = number(value, what).value_or(-1);
    if (parsed < min || parsed > max || parsed != std::floor(parsed)) {
      expected(fmt::format("a whole number from {} to {}", min, max), what, value);
    }
    return static_cast<std::uint64_t>(parsed);
  }

  int client_count(const Json& value) const {
    return static_cast<int>(whole(value, "the client count", 1, kMaxResultClients));
  }

  Choices choices(const Json& object, std::string_view what) const {
    Choices read;
    if (object.is_null()) return read;
    for (const auto& [key, value] : members(object, what)) {
      read[key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
    return read;
  }

  const Json* row_ = nullptr;  // the row that is being read, for messages

 private:
  const std::string& source_;
};

}  // namespace contend
