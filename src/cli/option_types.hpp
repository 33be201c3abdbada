// The types of options' values, and the options that several commands share.
//
// Each target points to a value or to a std::optional of one. Numbers are read by support/units.hpp, as they
// are in settings and files, because CLI11's own conversion takes 010 for an octal number.
#pragma once

#include <limits>

#include "cli/command.hpp"
#include "result/naming.hpp"
#include "support/names.hpp"
#include "support/text.hpp"
#include "support/units.hpp"
#include "view/text_table.hpp"

namespace contend::cli {

// A value that `parse(option, text, min, max)` reads. The range includes both ends.
template <class Bound, class Value, class Parse>
TypedTarget in_range(Value* target, Parse parse, Bound min, Bound max) {
  return {
      [=](const std::string& option, const std::string& text) { *target = parse(option, text, min, max); }};
}

template <class Value>
TypedTarget integer_in(Value* target, std::int64_t min, std::int64_t max) {
  return in_range(target, parse_integer, min, max);
}

template <class Value>
TypedTarget number_in(Value* target, double min, double max) {
  return in_range(target, parse_number, min, max);
}

template <class Value>
TypedTarget duration_in(Value* target, Duration min, Duration max) {
  return in_range(target, parse_duration, min, max);
}

// One of `choices`, stored as the text itself or as the enumerator at its position. `kind` names the value in
// the error message. For an optional enumeration, write one_of<Enumeration>(...).
template <class Enumeration = void, class Value>
TypedTarget one_of(Value* target, const std::string& kind, const std::vector<std::string>& choices) {
  const auto store = [=](const std::string& /*option*/, const std::string& text) {
    [[maybe_unused]] const std::size_t position = choose_name(kind, text, choices);
    if constexpr (std::is_assignable_v<Value&, std::string>) {
      *target = text;
    } else {
      *target = static_cast<std::conditional_t<std::is_void_v<Enumeration>, Value, Enumeration>>(position);
    }
  };
  return {store, choices};
}

inline TypedTarget comma_list(std::vector<std::string>* target) {
  return {[=](const std::string& /*option*/, const std::string& text) { *target = split(text, ','); }};
}

inline Option::Rules listed_in(const char* topic) { return {.listed_in = topic}; }
inline Option::Rules needs(const char* option) { return {.needs = {option}}; }
Option::Rules excludes(const auto*... options) { return {.excludes = {options...}}; }

inline Option format_option(Format* format) {
  return {"--format", "FORMAT", "The output format: table (default), markdown, csv, json or mail",
          one_of(format, "format", {"table", "markdown", "csv", "json", "mail"})};
}

inline Option seed_option(std::uint64_t* seed) {
  return {"--seed", "N", "The seed of every random choice (default 1)",
          integer_in(seed, 0, std::numeric_limits<std::int64_t>::max())};
}

inline Option jobs_option(std::optional<int>* jobs) {
  return {"--jobs", "N", "How many simulations run at once (default: one for each CPU)",
          integer_in(jobs, 1, 1024)};
}

inline Option with_option(std::vector<std::string>* pairs) {
  return {"--with", "AXIS=VARIANT", "Use this variant on another axis. May be repeated", pairs,
          listed_in("variants")};
}

inline Option force_option(bool* force) { return {"--force", "", "Replace files that already exist", force}; }

inline Option report_option(std::optional<std::string>* folder) {
  return {"--report", "DIR", "Also write charts and an HTML page to this folder", folder};
}

inline void add_naming_options(std::vector<Option>& options, Naming* naming) {
  options.push_back({"--title", "TEXT", "A title for the tables and charts", &naming->title});
  options.push_back({"--label", "COLUMN=TEXT", "What the tables and charts call a column. May be repeated",
                     &naming->labels});
}

}  // namespace contend::cli
