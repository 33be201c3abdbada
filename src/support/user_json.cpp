// Builds a document from the parser's events. The library's own builder has no limits, and copies an ordered
// object's members, with all that they hold, each time that the object grows.
#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <vector>

#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/user_file.hpp"

namespace contend {
namespace {

class BoundedJsonBuilder {
 public:
  BoundedJsonBuilder(std::string_view text, std::string_view source) : text_(text), source_(source) {}

  Json take() { return std::move(values_.back()); }

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(value); }
  static bool binary(Json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return descend(); }
  bool start_array(std::size_t /*size*/) { return descend(); }

  bool key(std::string& name) {
    const auto siblings = keys_.begin() + open_.back().first_key;
    if (std::find(siblings, keys_.end(), name) != keys_.end()) {
      refuse(fmt::format("has the key \"{}\" twice in one object; remove one", abbreviate(name)));
    }
    if (keys_.end() - siblings >= static_cast<std::ptrdiff_t>(kMaxJsonKeys)) {
      refuse(fmt::format("has an object with more keys than the limit of {}", kMaxJsonKeys));
    }
    keys_.push_back(name);
    return true;
  }

  bool end_object() {
    Json object = Json::object();
    auto& members = object.get_ref<Json::object_t&>();
    auto name = keys_.begin() + open_.back().first_key;
    members.reserve(static_cast<std::size_t>(keys_.end() - name));
    for (auto value = first_value(); value != values_.end(); ++value, ++name) {
      members.emplace_back(std::move(*name), std::move(*value));
    }
    return ascend(std::move(object));
  }

  bool end_array() {
    return ascend(
        Json::array_t(std::make_move_iterator(first_value()), std::make_move_iterator(values_.end())));
  }

  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& error) {
    if (position > text_.size())
      refuse("is truncated: the JSON ends before it is complete; get the whole file");
    const std::string_view before = text_.substr(0, position - 1);
    const std::size_t line_start = before.rfind('\n') + 1;
    std::size_t from = std::max(line_start, position - std::min<std::size_t>(position, 60));
    while (from < before.size() && (text_[from] & 0xC0) == 0x80) ++from;
    const std::string_view excerpt = text_.substr(from, text_.find('\n', from) - from);
    const bool overflow = error.id == 406;
    refuse(fmt::format("{} at line {}, column {}: {}",
                       overflow ? "has too large a number" : "is not valid JSON",
                       std::count(before.begin(), before.end(), '\n') + 1, position - line_start,
                       abbreviate(trim(excerpt))));
  }

 private:
  struct Container {
    std::ptrdiff_t first_key;
    std::ptrdiff_t first_value;
  };

  [[noreturn]] void refuse(const std::string& fault) const {
    throw InputError(fmt::format("{} {}", source_, fault));
  }

  std::vector<Json>::iterator first_value() { return values_.begin() + open_.back().first_value; }

  template <class Value>
  bool add(Value&& value) {
    if (++count_ > kMaxJsonValues)
      refuse(fmt::format("has more values than the limit of {}", kMaxJsonValues));
    values_.emplace_back(std::forward<Value>(value));
    return true;
  }

  bool descend() {
    if (open_.size() == kMaxJsonDepth) {
      refuse(fmt::format("is nested more deeply than the limit of {} levels", kMaxJsonDepth));
    }
    open_.push_back({std::ssize(keys_), std::ssize(values_)});
    return true;
  }

  bool ascend(Json container) {
    keys_.resize(static_cast<std::size_t>(open_.back().first_key));
    values_.erase(first_value(), values_.end());
    open_.pop_back();
    return add(std::move(container));
  }

  std::string_view text_;
  std::string_view source_;
  std::vector<Container> open_;
  std::vector<std::string> keys_;  // of every open object
  std::vector<Json> values_;       // of every open object and array
  std::size_t count_ = 0;
};

}  // namespace

Json parse_user_json(std::string_view text, std::string_view source) {
  if (trim(text).empty()) throw InputError(fmt::format("{} is empty", source));
  BoundedJsonBuilder builder(text, source);
  Json::sax_parse(text.data(), text.data() + text.size(), &builder, Json::input_format_t::json,
                  /*strict=*/true,
                  /*ignore_comments=*/true);
  return builder.take();
}

}  // namespace contend
