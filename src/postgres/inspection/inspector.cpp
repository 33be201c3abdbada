#include "postgres/inspection/inspector.hpp"

#include <cstring>
#include <sstream>

namespace contend::postgres {

std::string Inspector::ask(guest::Inquiry::Kind kind, std::uint64_t argument, std::uint32_t size) const {
  if (guest_.has_ended || guest_.on_host == 0) return "";
  guest::Board& board = turns_.board();
  const std::uint32_t event_count = board.event_count;
  board.inquiry.kind = kind;
  board.inquiry.argument = argument;
  board.inquiry.size = size;
  const bool has_answered = turns_.give(guest_.seat, guest_.on_host) == Turns::Outcome::ended_turn;
  board.inquiry.kind = guest::Inquiry::Kind::none;
  board.event_count = event_count;
  return {board.inquiry.answer.data(), has_answered ? board.inquiry.size : 0};
}

void Inspector::read(std::uint64_t address, void* to, std::size_t size) const {
  constexpr std::uint32_t kPage = guest::kMappedPage;
  if (turns_.view(address) != nullptr && turns_.view(address + size) != nullptr) {
    std::memcpy(to, turns_.view(address), size);
    return;
  }
  for (std::size_t done = 0; done < size;) {
    const std::uint64_t inside = (address + done) % kPage;
    const auto [page, is_new] = pages_.try_emplace(address + done - inside);
    if (is_new && page->first != 0) page->second = ask(guest::Inquiry::Kind::memory, page->first, kPage);
    page->second.resize(kPage);
    done += page->second.copy(static_cast<char*>(to) + done, size - done, inside);
  }
}

std::uint64_t Inspector::word(std::uint64_t address) const {
  std::uint64_t value = 0;
  read(address, &value, sizeof value);
  return value;
}

std::vector<std::uint64_t> Inspector::stack() const {
  const std::string bytes = ask(guest::Inquiry::Kind::stack);
  std::vector<std::uint64_t> frames(bytes.size() / sizeof(std::uint64_t));
  if (!frames.empty()) std::memcpy(frames.data(), bytes.data(), bytes.size());
  return frames;
}

std::vector<Inspector::Mapping> Inspector::modules() const {
  std::istringstream lines(ask(guest::Inquiry::Kind::modules));
  std::vector<Mapping> mappings;
  for (Mapping next{}; std::getline((lines >> next.base >> next.end).ignore(), next.path);)
    mappings.push_back(next);
  return mappings;
}

std::string Inspector::tranche_name(std::uint64_t tranche) const {
  constexpr std::uint64_t kLWLockClass = 0x01000000;  // PG_WAIT_LWLOCK
  return ask(guest::Inquiry::Kind::wait_event, kLWLockClass | tranche);
}

}  // namespace contend::postgres
