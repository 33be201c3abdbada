#include "machine/profiles/figures.hpp"

namespace contend {

std::span<const FigureSpec> figure_specs() {
  using F = MachineFigures;
  using enum FigureSpec::Matters;
  static constexpr FigureSpec kSpecs[] = {
      {"sockets", &F::sockets, 1, 16, topology, "processor packages"},
      {"dies", &F::dies, 1, 64, topology, "groups of cores that share a cache, in a socket"},
      {"cores", &F::cores, 1, 1024, topology, "cores in a socket"},
      {"threads", &F::threads, 1, 8, topology, "hardware threads in a core"},
      {"speed", &F::speed, 0.01, 100, always, "local work takes its stated time divided by this"},
      {"sibling_slowdown", &F::sibling_slowdown, 1, 8, with_siblings,
       "work takes this many times as long while a sibling thread is busy"},
      {"full_socket_slowdown", &F::full_socket_slowdown, 1, 8, always,
       "the same with every core of the socket busy, and in proportion below that"},
      {"remote_slowdown", &F::remote_slowdown, 1, 8, with_sockets,
       "the same with every thread of the other sockets busy"},
      {"access_ns", &F::access_ns, 0.1, 1000, always,
       "an access that hits in the cache, with the instructions around it"},
      {"atomic_ns", &F::atomic_ns, 0.1, 1000, always,
       "the same for a read-modify-write on a line that the core owns"},
      {"pause_ns", &F::pause_ns, 0.1, 10000, always, "one turn of a spin loop"},
      {"scan_entry_ns", &F::scan_entry_ns, 0, 1000, always, "one entry of a scanned array"},
      {"copy_line_ns", &F::copy_line_ns, 0, 1000, always, "copying, zeroing or checksumming 64 cached bytes"},
      {"near_latency_ns", &F::near_latency_ns, 1, 100000, always, "a line from a core of the same die"},
      {"far_latency_ns", &F::far_latency_ns, 1, 100000, with_dies, "a line from another die of the socket"},
      {"remote_latency_ns", &F::remote_latency_ns, 1, 100000, with_sockets, "a line from another socket"},
      {"memory_latency_ns", &F::memory_latency_ns, 1, 100000, always,
       "a line that no core has, from a shared cache or from memory"},
      {"cache_lifetime_us", &F::cache_lifetime_us, 1, 1e6, always,
       "how long cores keep a line that nobody touches"},
      {"near_occupancy_ns", &F::near_occupancy_ns, 0, 100000, always,
       "how long a transfer inside a die keeps the line busy"},
      {"far_occupancy_ns", &F::far_occupancy_ns, 0, 100000, with_dies, "the same between dies"},
      {"remote_occupancy_ns", &F::remote_occupancy_ns, 0, 100000, with_sockets, "the same between sockets"},
      {"read_occupancy_ns", &F::read_occupancy_ns, 0, 100000, always,
       "the same for a nearby read of a line that nobody has changed"},
      {"steal_chance", &F::steal_chance, 0.01, 1, always,
       "that a queued request takes a line between two accesses of its owner"},
      {"overlapped_misses", &F::overlapped_misses, 1, 64, always,
       "misses of a scan or a copy that are under way at once"},
      {"interconnect_ns", &F::interconnect_ns, 0, 1000, with_sockets,
       "how long a crossing line uses the link that the sockets share"},
      {"broadcast_ns", &F::broadcast_ns, 0, 100000, with_sockets,
       "a turn in the one queue for invalidating a widely shared line across sockets"},
      {"semaphore_call_ns", &F::semaphore_call_ns, 0, 1e6, always,
       "a call that sleeps on a semaphore or posts one"},
      {"socket_call_ns", &F::socket_call_ns, 0, 1e6, always,
       "a call that sends, receives or yields, beyond what `work` holds"},
      {"wake_up_ns", &F::wake_up_ns, 0, 1e7, always, "until a task runs on a CPU that was idle"},
      {"interrupt_ns", &F::interrupt_ns, 0, 1e6, always, "what the waker pays to rouse another CPU"},
      {"context_switch_ns", &F::context_switch_ns, 0, 1e6, always, "from one task to the next on a CPU"},
      {"cache_refill_ns", &F::cache_refill_ns, 0, 1e6, always,
       "what a task loses when others have emptied its socket's caches"},
      {"time_slice_us", &F::time_slice_us, 10, 1e6, always,
       "how long a task runs while others wait for its CPU"},
      {"wake_preemption_chance", &F::wake_preemption_chance, 0, 1, always,
       "that a woken task displaces the one that is running"},
      {"wake_affine_chance", &F::wake_affine_chance, 0, 1, always,
       "that a task woken through its socket moves to a less loaded sender's CPU"},
      {"idle_search_chance", &F::idle_search_chance, 0, 1, always,
       "that a woken task whose CPU is busy looks for an idle one"},
      {"wal_latency_us", &F::wal_latency_us, 0, 1e6, with_writes, "one sync of the WAL device"},
      {"wal_mb_per_s", &F::wal_mb_per_s, 1, 1e6, with_writes, "the WAL device's bandwidth"},
  };
  static_assert(std::size(kSpecs) * sizeof(double) == sizeof(MachineFigures));
  return kSpecs;
}

}  // namespace contend
