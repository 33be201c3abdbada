// Folders that are kept between commands, each under a key that says what it was made from.
//
// An entry is a folder KIND-KEY that holds its `files`, a `lock` and a `size`. Two locks guard it, and the
// kernel releases both even after kill -9:
//
//  1. Every command that uses the entry holds a shared lock on the folder. Eviction needs that lock
//     exclusively, so it never takes an entry from a running command.
//  2. The one command that writes the files holds `lock` exclusively.
//
// `size` is written last, so an entry without it was interrupted and is made again. Its time is the entry's
// last use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "support/descriptor.hpp"

namespace contend {

// $XDG_CACHE_HOME/contend, or else ~/.cache/contend.
std::filesystem::path cache_home();

// The value of $CONTEND_CACHE_LIMIT in bytes, or else 10 GB.
std::uint64_t cache_limit();

class Cache {
 public:
  using Path = std::filesystem::path;

  // An entry whose files may be changed. No other command has it until this is destroyed.
  class Locked {
   public:
    explicit Locked(const Path& entry);
    ~Locked();
    const Path& folder() const { return files_; }

   private:
    Path files_;
    Descriptor lock_;
  };

  // Throws HostError if `root` cannot be written. Only its owner can enter it.
  Cache(const Path& root, std::uint64_t limit);

  // Releases its entries, and evicts the least recently used ones until the rest fit the limit.
  ~Cache();

  const Path& root() const { return root_; }
  std::uint64_t limit() const { return limit_; }

  // Returns the entry's folder, which must not be changed and stays as long as this Cache does. If there is
  // none yet, `make` is first given the empty folder to fill. If it throws, nothing is kept.
  Path get(const std::string& kind, const std::string& key, const std::function<void(const Path&)>& make);

  // Whether get() would find the entry, unless it is evicted first.
  bool has(const std::string& kind, const std::string& key) const;

  // Like get(), for an entry that is one short text.
  std::string text(const std::string& kind, const std::string& key, const std::function<std::string()>& make);

  // Returns the entry as its last user left it, which may have been interrupted. It is empty at first.
  std::unique_ptr<Locked> lock(const std::string& kind, const std::string& key);

 private:
  Path protect(const std::string& kind, const std::string& key);
  void evict() const;

  Path root_;
  std::uint64_t limit_;
  std::mutex mutex_;
  std::map<Path, std::unique_ptr<Descriptor>> in_use_;
};

}  // namespace contend
