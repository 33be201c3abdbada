// The JSON keys of a result's optional members. The reader and the writer both work from these lists, so a
// new member needs one line here.
//
// Another program's file may use one of these keys for something else, or add keys inside one. Whatever does
// not fit the member is kept among the unknown keys, and is written back.
#pragma once

#include <tuple>

#include "result/result.hpp"
#include "support/json.hpp"

namespace contend::json_fields {

template <class Record, class Value>
constexpr std::pair<const char*, Value Record::*> field(const char* key, Value Record::*member) {
  return {key, member};
}

template <class Record>
constexpr std::tuple<> kFields;

template <>
inline constexpr std::tuple kFields<Run>{field("pgbench_tps", &Run::pgbench_tps),
                                         field("wait_samples", &Run::wait_samples),
                                         field("printed_tps", &Run::printed_tps),
                                         field("pgbench", &Run::pgbench),
                                         field("rate_limited", &Run::rate_limited),
                                         field("reconnecting", &Run::reconnecting),
                                         field("progress", &Run::progress),
                                         field("steady", &Run::steady),
                                         field("unsteady_because", &Run::unsteady_because)};

template <>
inline constexpr std::tuple kFields<Result>{field("stat", &Result::stat),
                                            field("seed", &Result::seed),
                                            field("plan", &Result::plan),
                                            field("shard", &Result::shard),
                                            field("missing_runs", &Result::missing_runs),
                                            field("simulated", &Result::imported_from_simulation),
                                            field("rejected_runs", &Result::rejected_runs),
                                            field("notes", &Result::notes),
                                            field("sensitivity", &Result::sensitivity)};

template <>
inline constexpr std::tuple kFields<Provenance>{field("command", &Provenance::command),
                                                field("overrides", &Provenance::overrides),
                                                field("on", &Provenance::on),
                                                field("title", &Provenance::title),
                                                field("labels", &Provenance::labels),
                                                field("counters_missing", &Provenance::counters_missing),
                                                field("topology", &Provenance::topology),
                                                field("model_error", &Provenance::model_error),
                                                field("exact", &Provenance::exact),
                                                field("host", &Provenance::host),
                                                field("machine_profile", &Provenance::machine_profile),
                                                field("affinity", &Provenance::affinity),
                                                field("sources", &Provenance::sources),
                                                field("unit", &Provenance::unit),
                                                field("build", &Provenance::build),
                                                field("counter_events", &Provenance::counter_events),
                                                field("builds", &Provenance::builds),
                                                field("pgbench", &Provenance::pgbench),
                                                field("scripts", &Provenance::scripts),
                                                field("server_settings", &Provenance::server_settings)};

template <>
inline constexpr std::tuple kFields<Publication>{
    field("source", &Publication::source), field("method", &Publication::method),
    field("machine_description", &Publication::machine_description),
    field("machine_is_a_guess", &Publication::machine_is_a_guess)};

// The keys of a Provenance that decide the measurements. "plan.identity" lists those that a result has.
inline constexpr std::array kDecisiveKeys{"machine_profile", "affinity", "sources", "build",
                                          "counter_events",  "builds",   "pgbench", "scripts",
                                          "server_settings", "exact"};

template <>
inline constexpr std::tuple kFields<PlanRecord>{field("repeats", &PlanRecord::repeats),
                                                field("duration", &PlanRecord::duration),
                                                field("warmup", &PlanRecord::warmup)};

template <>
inline constexpr std::tuple kFields<Topology>{field("sockets", &Topology::sockets),
                                              field("cores", &Topology::cores),
                                              field("threads", &Topology::threads)};

template <>
inline constexpr std::tuple kFields<ContendBuild>{
    field("version", &ContendBuild::version), field("compiler", &ContendBuild::compiler),
    field("commit", &ContendBuild::commit), field("id", &ContendBuild::id)};

template <>
inline constexpr auto kFields<ServerBuild> = std::tuple_cat(
    std::tuple{field("version", &ServerBuild::version), field("bin", &ServerBuild::bin),
               field("checksum", &ServerBuild::checksum)},
    kServerBuildFlags,
    std::tuple{field("revision", &ServerBuild::revision), field("patches", &ServerBuild::patches),
               field("defines", &ServerBuild::defines)});

// Whether a member is left out of its record when it is empty. Others are written as null, [] or {}.
template <class Record, class Member>
constexpr bool kOmittedIfEmpty = std::is_same_v<Member, std::string>;
template <>
inline constexpr bool kOmittedIfEmpty<ServerBuild, NamedList<std::string>> = true;
template <>
inline constexpr bool kOmittedIfEmpty<ServerBuild, Choices> = true;

template <>
inline constexpr std::tuple kFields<Sensitivity>{field("factor", &Sensitivity::factor),
                                                 field("figures", &Sensitivity::parameters),
                                                 field("ratios", &Sensitivity::ratios)};

template <>
inline constexpr std::tuple kFields<PerturbedRatio>{field("column", &PerturbedRatio::column),
                                                    field("to", &PerturbedRatio::baseline),
                                                    field("clients", &PerturbedRatio::clients),
                                                    field("ratio", &PerturbedRatio::ratio),
                                                    field("by_figure", &PerturbedRatio::by_parameter),
                                                    field("by_fit", &PerturbedRatio::by_fit),
                                                    field("without_rule", &PerturbedRatio::without_rule)};

template <>
inline constexpr std::tuple kFields<ModelError>{field("fitted", &ModelError::fitted),
                                                field("low", &ModelError::low),
                                                field("high", &ModelError::high),
                                                field("ratio_floor", &ModelError::ratio_floor),
                                                field("ratio_overstated", &ModelError::ratio_overstated),
                                                field("ratio_understated", &ModelError::ratio_understated),
                                                field("coverage", &ModelError::coverage),
                                                field("direction_floor", &ModelError::direction_floor),
                                                field("ratio_coverage", &ModelError::ratio_coverage)};

// Calls visit(key, member) for each listed member of `record`.
template <class Record, class Visit>
void for_each_field(Record& record, const Visit& visit) {
  std::apply([&](const auto&... fields) { (visit(fields.first, record.*fields.second), ...); },
             kFields<std::remove_const_t<Record>>);
}

template <class Value>
concept Scalar = std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>;
template <class Value>
concept Optional = requires(Value value) { value.has_value(); };
template <class Value>
concept Dictionary = requires(Value value) { value.begin()->second; };
template <class Value>
concept Sequence = requires(Value value) { value.begin(); };

// Whether the writer leaves out a member of a run, a result or a provenance.
template <class Value>
bool is_unset(const Value& value) {
  if constexpr (std::is_same_v<Value, EmbeddedJson>) {
    return value.text.empty();
  } else if constexpr (Sequence<Value>) {
    return value.empty();
  } else {
    return !value;
  }
}

template <class Value>
Json encode(const Value& value) {
  Json json = Json::object();
  if constexpr (Scalar<Value>) {
    json = value;
  } else if constexpr (std::is_same_v<Value, EmbeddedJson>) {
    json = Json::parse(value.text);
  } else if constexpr (Optional<Value>) {
    json = value ? encode(*value) : Json();
  } else if constexpr (Dictionary<Value>) {
    for (const auto& [name, item] : value) json[name] = encode(item);
  } else if constexpr (Sequence<Value>) {
    json = Json::array();
    for (const auto& item : value) json.push_back(encode(item));
  } else {
    for_each_field(value, [&]<class Member>(const char* key, const Member& member) {
      if constexpr (kOmittedIfEmpty<Value, Member>) {
        if (member.empty()) return;
      }
      json[key] = encode(member);
    });
  }
  return json;
}

// Returns false if `json` does not have the shape of a Value.
template <class Value>
bool decode(const Json& json, Value& value) {
  bool fits = true;
  if constexpr (Scalar<Value>) {
    fits = std::is_same_v<Value, std::string> ? json.is_string()
           : std::is_same_v<Value, bool>      ? json.is_boolean()
                                              : json.is_number();
    if constexpr (std::is_integral_v<Value> && !std::is_same_v<Value, bool>) {
      fits = json.is_number_integer() && json >= 0 && json <= std::numeric_limits<Value>::max();
    }
    if (fits) json.get_to(value);
  } else if constexpr (std::is_same_v<Value, EmbeddedJson>) {
    value = embed_json(json);
  } else if constexpr (Optional<Value>) {
    fits = json.is_null() || decode(json, value.emplace());
  } else if constexpr (Dictionary<Value>) {
    fits = json.is_object();
    for (auto item = json.begin(); fits && item != json.end(); ++item) {
      fits = decode(*item, value.insert(value.end(), {item.key(), {}})->second);
    }
  } else if constexpr (Sequence<Value>) {
    if constexpr (requires { value.resize(0); }) value.resize(json.size());
    fits = json.is_array() && json.size() == value.size();
    for (std::size_t i = 0; fits && i < json.size(); ++i) fits = decode(json[i], value[i]);
  } else {
    fits = json.is_object();
    for_each_field(value, [&]<class Member>(const char* key, Member& member) {
      const bool may_be_missing = Optional<Member> || kOmittedIfEmpty<Value, Member>;
      fits = fits && (json.contains(key) ? decode(json[key], member) : may_be_missing);
    });
  }
  return fits;
}

// The members of `original`, at any depth of objects, that `known` lacks.
inline Json members_not_in(const Json& known, const Json& original) {
  Json rest = Json::object();
  if (!known.is_object() || !original.is_object()) return rest;
  for (auto member = original.begin(); member != original.end(); ++member) {
    if (!known.contains(member.key())) {
      rest[member.key()] = *member;
    } else if (Json inner = members_not_in(known[member.key()], *member); !inner.empty()) {
      rest[member.key()] = std::move(inner);
    }
  }
  return rest;
}

// Reads `json` into the member of `record` that has this key, and adds to `unknown` what the member cannot
// hold. Returns false, and changes nothing, if there is no such member or if it would stay unset.
template <class Record>
bool read_field(Record& record, const std::string& key, const Json& json, Json& unknown) {
  bool taken = false;
  for_each_field(record, [&]<class Member>(const char* name, Member& member) {
    if (key != name) return;
    Member value{};
    taken = decode(json, value) && !is_unset(value);
    if (!taken) return;
    member = std::move(value);
    if (!json.is_object()) return;
    if (Json rest = members_not_in(encode(member), json); !rest.empty()) unknown[key] = std::move(rest);
  });
  return taken;
}

template <class Record>
void write_fields(Json& object, const Record& record) {
  for_each_field(record, [&](const char* key, const auto& member) {
    if (!is_unset(member)) object[key] = encode(member);
  });
}

}  // namespace contend::json_fields
