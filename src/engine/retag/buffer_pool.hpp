// The buffer pool, and the `retag` axis: how a victim goes from holding one page to holding another.
#pragma once

#include "engine/clock/clock.hpp"
#include "engine/freelist/hash_table.hpp"
#include "engine/storage/full_page_store.hpp"
#include "engine/storage/schema.hpp"
#include "engine/storage/sparse_page_store.hpp"

namespace contend::ON_MACHINE {

class BufferPool;
class Wal;

using PageStore = std::conditional_t<machine::kNeedsRealBlocks, FullPageStore, SparsePageStore>;

using PageKey = Hashed<BufferTag>;

// The part of the hash that a descriptor keeps. The low bits are alike within a partition.
inline std::uint16_t short_hash(const PageKey& page) { return static_cast<std::uint16_t>(page.hash >> 16); }

inline PageKey key_of(PageId page) {
  return {{.page = page}, static_cast<std::uint32_t>(mix(page.packed()))};
}

// A clean buffer that the caller has pinned. Others can still find it under its old tag, pin it and dirty it.
struct Victim {
  BufferId buffer;
  std::optional<PageKey> page;
};

class RetagVariant : public Pluggable<RetagVariant, BufferPool> {
 public:
  static constexpr const char* kAxis = "retag";

  // Called with no lock held, after a lookup has missed. Returns a pinned buffer that is mapped to the page:
  // a victim, or the buffer of another backend that was quicker. The caller reads the page in.
  virtual BufferId install(Backend& me, const PageKey& wanted) = 0;

  // A variant that remembers which buffer holds the valid page may pin and return it, which skips the lookup.
  virtual BufferId pin_without_lookup(Backend& /*me*/, const PageKey& /*wanted*/) { return BufferId::none; }
  virtual void looked_up(Backend& /*me*/, const PageKey& /*page*/, BufferId /*buffer*/) {}
};

class BufferPool {
 public:
  // The pool starts with the pages of `warm`, and its other buffers free.
  BufferPool(Core& core, const Schema& schema, Disk& disk, Wal& wal, const WarmPool& warm);

  // These return a pinned buffer with a valid page. `extend` is for a block that has never existed.
  BufferId read(Backend& me, PageId page) { return get(me, page, Contents::from_disk); }
  BufferId extend(Backend& me, PageId page) { return get(me, page, Contents::empty); }

  // Writes every page that is dirty now.
  void checkpoint(Backend& me);

  // The caller holds the content lock, perhaps only shared.
  Lsn page_lsn(Backend& me, BufferId buffer);

  Core& core() const { return core_; }
  const Descriptors& buffers() const { return buffers_; }
  void forbid_untagged_pins() { buffers_.forbid_untagged_pins(); }
  PageStore& pages() { return pages_; }

  void audit() const;

  // ---- The steps that the retag variants put in order

  Victim clean_victim(Backend& me);

  // For a victim that has lost its page and got no other. Unpins it.
  void give_back(Backend& me, BufferId buffer);

  std::uint32_t partition_of(const PageKey& page) const { return mapping_.partition_of(page.hash); }
  LWLock partition_lock(const PageKey& page) const { return partitions_[partition_of(page)]; }

  // The rest need the exclusive lock of each partition whose page they touch.

  // Adds the entry, in `spare` if there is one. If the page has an entry already, returns that one's buffer.
  std::optional<BufferId> map(Backend& me, const PageKey& page, BufferId buffer, UnlinkedEntry spare = {});
  void unmap(Backend& me, const PageKey& page) { mapping_.erase(me, page); }
  UnlinkedEntry unmap_keeping_entry(const PageKey& page) { return mapping_.unlink(page); }

  // Gives the victim a new tag, or none, unless somebody else has pinned or dirtied it.
  bool retag_if_unused(Backend& me, BufferId victim, const std::optional<PageKey>& page);

  // These two tag a victim that has no tag.
  void tag_under_header_lock(Backend& me, BufferId victim, const PageKey& page);
  void tag_without_header_lock(Backend& me, BufferId victim, const PageKey& page);

 private:
  enum class Contents { from_disk, empty };
  enum class Io { input, output };

  struct Mapped {
    Plain<BufferId> buffer{"id"};
  };

  // Under the header lock, and valid only with BufferState::kIoAwaited.
  struct IoSleepers {
    Plain<ProcNo> first{"first"};
  };

  void restore(const WarmPool& warm);
  void set_tag(BufferId buffer, const PageKey& page);
  BufferId get(Backend& me, PageId page, Contents contents);
  void fill(Backend& me, BufferId buffer, PageId page, Contents contents);
  void write_back(Backend& me, BufferId buffer);
  bool start_io(Backend& me, BufferId buffer, Io io);
  void finish_io(Backend& me, BufferId buffer, Io io);

  Core& core_;
  const Schema& schema_;
  Wal& wal_;
  bool lsn_needs_header_lock_;
  Descriptors buffers_;
  Strided<IoSleepers> io_sleepers_;
  PageStore pages_;
  LWLockArray partitions_;
  HashTable<BufferTag, Mapped> mapping_;
  VictimSearch search_;
  std::unique_ptr<ClockVariant> clock_;
  std::unique_ptr<RetagVariant> retag_;
};

// A pin that ends with its scope.
class PinnedPage {
 public:
  struct New {};

  PinnedPage(Backend& me, BufferPool& pool, PageId page)
      : me_(me), pool_(pool), page_(page), buffer_(pool.read(me, page)) {}
  PinnedPage(Backend& me, BufferPool& pool, PageId page, New /*unused*/)
      : me_(me), pool_(pool), page_(page), buffer_(pool.extend(me, page)) {}
  PinnedPage(const PinnedPage&) = delete;
  PinnedPage& operator=(const PinnedPage&) = delete;
  ~PinnedPage() {
    if (locked_) {
      pool_.buffers().unlock_and_unpin(me_, buffer_, *locked_);
    } else {
      look_at_descriptor();
      pool_.buffers().unpin(me_, buffer_);
    }
  }

  BufferId buffer() const { return buffer_; }
  [[nodiscard]] HeldLock lock(Mode mode) const { return {me_, pool_.buffers().content_lock(buffer_), mode}; }

  // Takes the content lock, which is then released together with the pin.
  void lock_until_unpinned(Mode mode) {
    pool_.buffers().content_lock(buffer_).acquire(me_, mode);
    locked_ = mode;
  }

  void look_at_descriptor() const { pool_.buffers().look_at(me_, buffer_); }
  Lsn read_lsn() const { return pool_.page_lsn(me_, buffer_); }
  void mark_dirty() const { pool_.buffers().mark_dirty(me_, buffer_); }

  // Its place in the page store.
  std::size_t frame() const {
    expect(pool_.pages().page(index_of(buffer_)) == page_,
           "a pinned buffer holds another page than the one asked for");
    return index_of(buffer_);
  }

 private:
  Backend& me_;
  BufferPool& pool_;
  PageId page_;
  BufferId buffer_;
  std::optional<Mode> locked_;
};

}  // namespace contend::ON_MACHINE
