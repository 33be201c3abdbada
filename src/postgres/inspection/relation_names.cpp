#include "postgres/inspection/relation_names.hpp"

#include <fmt/format.h>

namespace contend::postgres {
namespace {

// These are part of the format on disk.
constexpr std::uint64_t kPgClass = 1259;
constexpr std::uint64_t kBtreeMethod = 403;
constexpr std::uint64_t kBtreeRootFlag = 2;
constexpr std::array<const char*, 4> kForkWords{"", "the free space map of ", "the visibility map of ",
                                                "the initial fork of "};

// Release 16 renamed these members.
std::uint64_t file_number_in(const Variable& holder, std::string_view before_16, const Variable& since_16) {
  return (since_16 ? since_16["relNumber"] : holder[before_16]["relNode"]).number();
}

}  // namespace

// A backend that waits for a relation's lock has looked up its name, but may never have opened it.
void RelationNames::read_catalog_caches(const Inspector& backend) {
  constexpr int kMaxChain = 1000;
  const Variable caches = Variable::global(symbols_, backend, "SysCache");
  const std::uint64_t link_offset = offset_of(symbols_, backend, "CatCTup", "cache_elem").value_or(0);
  for (std::uint64_t i = 0; i < caches.size() / sizeof(void*); ++i) {
    const Variable cache = caches.element(i);
    const std::uint64_t buckets = cache["cc_reloid"].number() == kPgClass ? cache["cc_nbuckets"].number() : 0;
    for (std::uint64_t bucket = 0; bucket < buckets; ++bucket) {
      const Variable head = cache["cc_bucket"].element(bucket)["head"];
      Variable link = head["next"].element();
      for (int n = 0; link && link.address() != head.address() && n < kMaxChain;
           ++n, link = link["next"].element()) {
        const Variable header =
            cache.structure_at("CatCTup", link.address() - link_offset)["tuple"]["t_data"].element();
        const Variable row =
            header.structure_at("FormData_pg_class", header.address() + header["t_hoff"].number());
        if (row) by_oid_[row["oid"].number()].name = row["relname"].text();
      }
    }
  }
}

RelationNames::Relation RelationNames::find(std::map<std::uint64_t, Relation>& known, std::uint64_t key,
                                            const Inspector& backend) {
  if (!known.contains(key) && asked_.emplace(backend.pid(), key).second) {
    read_catalog_caches(backend);
    read_relation_cache(backend);
  }
  if (known.contains(key)) return known[key];
  return {fmt::format("{} {}", &known == &by_oid_ ? "relation" : "file", key)};
}

void RelationNames::read_relation_cache(const Inspector& backend) {
  const Variable cache = Variable::global(symbols_, backend, "RelationIdCache");
  for (const std::uint64_t element : cache.hash_elements()) {
    const Variable entry = cache.structure_at("RelIdCacheEnt", element + kHashElementHeader)["reldesc"];
    by_oid_[entry["rd_id"].number()] = by_file_[file_number_in(entry, "rd_node", entry["rd_locator"])] = {
        entry["rd_rel"]["relname"].text(), entry["rd_rel"]["relam"].number() == kBtreeMethod};
  }
}

bool RelationNames::knows_file(std::uint64_t file_number, const Inspector& backend) {
  find(by_file_, file_number, backend);
  return by_file_.contains(file_number);
}

std::string RelationNames::of_oid(std::uint64_t oid, const Inspector& backend) {
  return find(by_oid_, oid, backend).name;
}

Variable RelationNames::tag_of(std::uint64_t buffer, const Inspector& backend) const {
  return Variable::global(symbols_, backend, "BufferDescriptors").element(buffer)["bufferdesc"]["tag"];
}

std::string RelationNames::of_file(std::uint64_t file_number, const Inspector& backend) {
  return find(by_file_, file_number, backend).name;
}

std::uint64_t RelationNames::file_in_buffer(std::uint64_t buffer, const Inspector& process) const {
  const Variable tag = tag_of(buffer, process);
  return file_number_in(tag, "rnode", tag["relNumber"] ? tag : Variable());
}

std::string RelationNames::page_in_buffer(std::uint64_t buffer, const Inspector& backend) {
  const Variable tag = tag_of(buffer, backend);
  const Relation relation = find(by_file_, file_in_buffer(buffer, backend), backend);
  const std::uint64_t block = tag["blockNum"].number();
  const std::uint64_t fork = tag["forkNum"].number();
  if (relation.is_btree && fork == 0) {
    if (block == 0) return "metapage of " + relation.name;
    const std::uint64_t page_size = Variable::global(symbols_, backend, "ControlFile")["blcksz"].number();
    const std::uint64_t page =
        Variable::global(symbols_, backend, "BufferBlocks").number() + buffer * page_size;
    const std::uint64_t special = page + tag.structure_at("PageHeaderData", page)["pd_special"].number();
    if ((tag.structure_at("BTPageOpaqueData", special)["btpo_flags"].number() & kBtreeRootFlag) != 0)
      return "root of " + relation.name;
  }
  return fmt::format("block {} of {}{}", block, kForkWords[fork % kForkWords.size()], relation.name);
}

}  // namespace contend::postgres
