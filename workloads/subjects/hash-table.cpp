// Clients look up keys in a chained hash table, under a mutex for each bucket or one for the whole table.
//
// This is the read-only test of hash tables that Paul McKenney measures in "Is Parallel Programming Hard".
// The buckets' mutexes are hardly ever contended, but their cache lines keep moving. --cxxflags=-DBUCKETS=N
// changes the size, which must be a power of two.
#include <contend/subject.hpp>
#include <mutex>
#include <vector>

#ifndef BUCKETS
#define BUCKETS 262144
#endif

template <bool one_mutex>
struct HashTable {
  struct Entry {
    const Entry* next;
    unsigned long key;
  };
  struct Bucket {
    const Entry* head = nullptr;
    std::mutex mutex;
  };

  std::mutex table_mutex;
  alignas(128) std::vector<Bucket> buckets{BUCKETS};
  std::vector<Entry> entries{BUCKETS / 2};

  // Every other key is in the table.
  HashTable() {
    for (unsigned long i = 0; i < entries.size(); ++i) buckets[2 * i].head = &(entries[i] = {nullptr, 2 * i});
  }

  // Each client walks all keys, with an odd stride of its own.
  void operation(contend::Client& me) {
    static thread_local unsigned long steps = 0;
    const unsigned long key = ++steps * (1009 + 2UL * 613 * me.index()) % BUCKETS;
    const std::lock_guard guard(one_mutex ? table_mutex : buckets[key].mutex);
    const Entry* entry = buckets[key].head;
    while (entry != nullptr && entry->key != key) entry = entry->next;
    contend::expect((entry != nullptr) == (key % 2 == 0), "a lookup gave the wrong answer");
  }
};
CONTEND_SUBJECT(HashTable<false>, "bucket-mutex");
CONTEND_SUBJECT(HashTable<true>, "global-mutex");
