// The `extend` axis: how a table gets new pages when the free space map knows none with room.
//
// A table's extension lock is a heavyweight lock. Only its holder may make the file longer, so that each
// block number is handed out once. The variants differ in what else they do under it, and for how many pages.
#pragma once

#include "engine/extend/free_space_map.hpp"
#include "engine/locks/lock_manager.hpp"

namespace contend::ON_MACHINE {

class Extender;

// A page that an inserter should try next. A new page stays pinned as long as this lives, so that it is not
// evicted before it has its first row.
class TargetPage {
 public:
  explicit TargetPage(std::uint32_t block) : block_(block) {}
  // Takes over the caller's pin.
  TargetPage(Backend& me, BufferPool& pool, std::uint32_t block, BufferId buffer)
      : block_(block), me_(&me), pool_(&pool), buffer_(buffer) {}
  TargetPage(const TargetPage&) = delete;
  TargetPage& operator=(const TargetPage&) = delete;
  ~TargetPage() {
    if (me_ != nullptr) pool_->buffers().unpin(*me_, buffer_);
  }

  std::uint32_t block() const { return block_; }

 private:
  std::uint32_t block_;
  Backend* me_ = nullptr;
  BufferPool* pool_ = nullptr;
  BufferId buffer_ = BufferId::none;
};

// A table that grows, and the steps that the variants put in order.
class GrowingTable {
 public:
  GrowingTable(const Extender& extender, RelationId table);

  // How many backends hold or await the extension lock, which is what PostgreSQL counts as its waiters.
  std::uint32_t count_waiters(Backend& me) const { return locks_.count_requests(me, key_); }

  // ---- The file. The caller holds the extension lock.

  std::uint32_t length() const { return file_.blocks.load(Order::relaxed); }

  // Adds one page: finds a victim, which may have to be written first, and writes a page of zeroes.
  TargetPage add_page(Backend& me) const;

  // Adds pages from block `first` on, in one call, and puts them into no buffer.
  void grow_file(Backend& me, std::uint32_t first, std::uint32_t pages) const;

  const RelationId relation;
  const FreeSpaceMap free_space;

 private:
  friend class ExtensionLock;

  struct File {
    Atomic<std::uint32_t> blocks{"nblocks"};  // the kernel's, so reading it without the lock is no data race
  };

  void set_length(std::uint32_t first, std::uint32_t pages) const;

  BufferPool& pool_;
  LockTable& locks_;
  std::span<const std::byte> zero_page_;
  LockKey key_;
  File& file_;
};

// Holds a table's extension lock until the end of its scope.
class ExtensionLock {
 public:
  struct TryFirst {};

  ExtensionLock(Backend& me, const GrowingTable& table) : me_(me), table_(table) {
    acquire();
    machine::note_acquired(ref());
  }

  // Asks without waiting first, to learn whether the lock is contended, and then waits if need be.
  ExtensionLock(Backend& me, const GrowingTable& table, TryFirst /*unused*/)
      : me_(me), table_(table), refused_(!table.locks_.try_acquire_exclusive(me, table.key_)) {
    if (refused_) acquire();
    machine::note_acquired(ref());
  }
  ExtensionLock(const ExtensionLock&) = delete;
  ExtensionLock& operator=(const ExtensionLock&) = delete;
  ~ExtensionLock() {
    machine::note_released(ref());
    table_.locks_.release(me_, table_.key_, LockMode::exclusive);
  }

  bool was_refused() const { return refused_; }

 private:
  LockRef ref() const { return {"Lock/extend", &table_}; }
  void acquire() { table_.locks_.acquire(me_, table_.key_, LockMode::exclusive); }

  Backend& me_;
  const GrowingTable& table_;
  bool refused_ = false;
};

class ExtendVariant : public Pluggable<ExtendVariant, const Extender> {
 public:
  static constexpr const char* kAxis = "extend";

  // Returns a new page, or one that another backend has just added. The caller holds no pin and no LWLock.
  virtual TargetPage extend(Backend& me, const GrowingTable& table) = 0;
};

class Extender {
 public:
  Extender(Core& engine_core, const Schema& tables, BufferPool& buffer_pool, LockManager& lock_manager);

  // Returns the page to try next for an inserter that found no room in block `full`. An inserter that has
  // tried no block yet passes any number beyond the table's end.
  TargetPage next_target(Backend& me, RelationId relation, std::uint32_t full) const;

  // At rest: checks that no page in the pool lies beyond its table's end.
  void audit() const;

  Core& core;
  const Schema& schema;
  BufferPool& pool;
  LockManager& locks;
  const std::span<const std::byte> zero_page;

 private:
  const GrowingTable* find(RelationId relation) const;

  std::vector<GrowingTable> tables_;
  std::unique_ptr<ExtendVariant> variant_;
};

}  // namespace contend::ON_MACHINE
