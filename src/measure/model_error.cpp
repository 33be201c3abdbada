#include "measure/model_error.hpp"

#include <algorithm>

#include "support/embedded_file.hpp"
#include "support/json.hpp"

namespace contend {

std::span<const EmbeddedFile> model_error_files();

namespace {

Json model_errors() { return Json::parse(model_error_files().front().text); }

}  // namespace

ModelError model_error_for(bool subjects) {
  const Json errors = model_errors().at(subjects ? "subjects" : "engine");
  return {true,
          errors.at("low"),
          errors.at("high"),
          errors.at("ratio_floor"),
          errors.at("ratio_overstated"),
          errors.at("ratio_understated")};
}

bool is_fitted_table(const std::string& id) {
  const std::vector<std::string> tables = model_errors().at("fitted_tables");
  return std::ranges::count(tables, id) > 0;
}

}  // namespace contend
