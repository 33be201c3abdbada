// A cache of the pages of a log that has one entry for each XID: PostgreSQL's SLRU.
//
// A slot and its page are read and written only under the lock of the slot's bank. That lock is released
// during I/O. The slot's state then keeps others away, and they wait on the slot's own I/O lock.
#pragma once

#include "engine/slru/slru.hpp"
#include "engine/slru/slru_file.hpp"

namespace contend::ON_MACHINE {

// The XIDs that were handed out before the run and may still be looked up: from `oldest` to before `next`.
struct XidRange {
  Xid oldest;
  Xid next;
};

class SlruCache {
 public:
  struct Layout {
    const char* name;
    std::uint32_t xids_per_page;  // a power of two
    std::uint32_t entry_bits;     // 2 or 32
    std::byte ended;              // fills the entries of the transactions that ended before the run
    Count hits;
    Count reads;
  };

  enum class Slot : std::uint32_t {};

  // The cache starts warm, with the newest pages of `past` that fit.
  SlruCache(const SlruRequest& request, const Layout& layout, XidRange past);

  std::uint32_t page_of(Xid xid) const { return number_of(xid) / layout_.xids_per_page; }
  LWLock lock_of(std::uint32_t page) const { return variant_->bank_of(page).lock; }

  // Under XidGenLock, before the XID is handed out. The first XID of a page makes that page.
  void extend(Backend& me, Xid xid);

  // Needs only the shared lock if the page is in the cache.
  std::uint32_t read(Backend& me, Xid xid);

  // Brings the page in and marks it dirty. The caller holds `held` exclusively, which must be the page's
  // lock. It is released during any I/O, and held again on return.
  Slot open_for_update(Backend& me, LWLock held, std::uint32_t page);
  void set(Slot slot, Xid xid, std::uint32_t entry);

  void audit(const Core& core) const;

 private:
  static constexpr std::int64_t kNoPage = -1;

  enum class State : std::uint32_t { empty, reading, valid, writing };
  enum class Purpose { read, update };

  struct PageNumber {
    Plain<std::int64_t> page{"page_number", kNoPage};
  };
  struct PageState {
    Plain<State> state{"page_status"};
  };
  struct PageDirty {
    Plain<bool> dirty{"page_dirty"};
  };
  struct PageAge {
    Atomic<std::uint32_t> age{"page_lru_count"};
  };
  struct NewestPage {
    Atomic<std::uint32_t> page{"latest_page_number"};
  };
  using Word = Plain<std::uint32_t>;

  std::optional<std::uint32_t> find(const SlruBank& bank, std::uint32_t page) const;
  std::uint32_t choose_victim(const SlruBank& bank) const;
  std::uint32_t find_or_vacate(Backend& me, const SlruBank& bank, std::uint32_t page);
  std::uint32_t bring_in(Backend& me, const SlruBank& bank, std::uint32_t page, Purpose purpose);
  void claim(const SlruBank& bank, std::uint32_t slot, std::uint32_t page);
  void touch(const SlruBank& bank, std::uint32_t slot);
  void transfer(Backend& me, const SlruBank& bank, std::uint32_t slot, State io);
  void wait_for_io(Backend& me, const SlruBank& bank, std::uint32_t slot);
  void warm(XidRange past);

  std::span<std::byte> bytes_in(std::uint32_t slot) const { return {&pages_[slot], pages_.stride()}; }
  Word& word_of(std::uint32_t slot, Xid xid) const;
  std::uint32_t shift_of(Xid xid) const;
  std::uint32_t entry_mask() const { return ~0U >> (32 - layout_.entry_bits); }

  Layout layout_;
  std::unique_ptr<SlruVariant> variant_;
  Strided<PageNumber> numbers_;
  Strided<PageState> states_;
  Strided<PageDirty> dirty_;
  Strided<PageAge> ages_;
  NewestPage& newest_;
  LWLockArray io_locks_;
  Strided<std::byte> pages_;
  SlruFile file_;
};

}  // namespace contend::ON_MACHINE
