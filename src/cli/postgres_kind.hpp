// Real PostgreSQL as a kind of code, which the word `pg` chooses in place of an experiment.
#pragma once

#include "cli/code_kind.hpp"
#include "postgres/comparison.hpp"

namespace contend::cli {

class PostgresKind final : public CodeKind {
 public:
  explicit PostgresKind(SharedOptions& shared) : shared_(shared) {}

  std::string name() const override { return "real PostgreSQL"; }
  bool is_named_by(const std::string& argument) const override { return argument == "pg"; }
  std::vector<Option> options(Question question) override;

  std::unique_ptr<Sweep> sweep(const SweepRequest& given) override;
  std::unique_ptr<profiler::Target> profile(const SweepRequest& given) override;
  CheckReport check(CheckRequest& request) override;

  // This kind's own options, together with those that every kind takes.
  postgres::Request request(const SweepRequest& given) const;

 private:
  SharedOptions& shared_;
  postgres::Request request_;
};

}  // namespace contend::cli
