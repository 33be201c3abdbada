#include "postgres/profiled/wait_subjects.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace contend::postgres {
namespace {

constexpr std::size_t kMaxStatementBytes = 1024;

bool is_in_word(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || letter == '$' || byte >= 0x80;
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// The length of the text up to the end of the next `close`, from `start` on.
std::size_t through(std::string_view text, std::string_view close, std::size_t start) {
  return std::min(text.find(close, start), text.size()) + close.size();
}

// After an operand, a minus subtracts. A keyword looks like one, so `SELECT -1` keeps its sign too.
bool ends_in_operand(std::string_view text) {
  const std::size_t last = text.find_last_not_of(' ');
  return last != std::string_view::npos &&
         (is_in_word(text[last]) || std::string_view(")]?\"").find(text[last]) != std::string_view::npos);
}

// The length of the constant at the start of the text, or 0.
std::size_t constant_length(std::string_view text, bool may_have_sign) {
  std::size_t length = 0;
  const bool has_escapes = text.starts_with("E'") || text.starts_with("e'");
  if (has_escapes || text[0] == '\'') {
    for (length = has_escapes ? 2 : 1; length < text.size(); ++length) {
      if (text.substr(length).starts_with("''") || (has_escapes && text[length] == '\\')) {
        ++length;
      } else if (text[length] == '\'') {
        break;
      }
    }
    return length + 1;
  }
  if (text[0] == '$') {
    const std::string_view tag = text.substr(0, through(text, "$", 1));
    const bool is_quote = tag.size() > 1 && !is_digit(tag[1]) && std::ranges::all_of(tag, is_in_word);
    return is_quote ? through(text, tag, tag.size()) : 0;
  }
  const std::size_t sign = text[0] == '-' && may_have_sign ? 1 : 0;
  if (sign >= text.size() || !is_digit(text[sign])) return 0;
  for (length = sign; length < text.size() && (is_in_word(text[length]) || text[length] == '.');) ++length;
  return length;
}

}  // namespace

std::string without_constants(std::string_view sql) {
  std::string text;
  for (std::size_t length = 0; !sql.empty(); sql.remove_prefix(std::min(length, sql.size()))) {
    if (sql.starts_with("--") || sql.starts_with("/*") ||
        std::isspace(static_cast<unsigned char>(sql[0])) != 0) {
      length = sql[0] == '-' ? through(sql, "\n", 2) : sql[0] == '/' ? through(sql, "*/", 2) : 1;
      if (!text.empty() && text.back() != ' ') text += ' ';
    } else if (length = constant_length(sql, !ends_in_operand(text)); length > 0) {
      text += '?';
    } else {
      const auto word = static_cast<std::size_t>(std::ranges::find_if_not(sql, is_in_word) - sql.begin());
      length = sql[0] == '"' ? through(sql, "\"", 1) : std::max<std::size_t>(1, word);
      text += sql.substr(0, length);
    }
  }
  return text.substr(0, text.find_last_not_of("; ") + 1);
}

std::string WaitSubjects::statement(const Inspector& backend) const {
  std::string sql = Variable::global(symbols_, backend, "debug_query_string").text(kMaxStatementBytes);
  if (sql.empty())
    sql = Variable::global(symbols_, backend, "MyBEEntry")["st_activity_raw"].text(kMaxStatementBytes);
  if (sql.size() + 1 < kMaxStatementBytes) return without_constants(sql);
  while (!sql.empty() && is_in_word(sql.back())) sql.pop_back();  // It may have been cut inside a character.
  return without_constants(sql) + " ...";
}

// A wait for a row is one for the transaction that has changed it. Only the context for errors has the table.
std::string WaitSubjects::table_of_awaited_row(const Inspector& backend) const {
  for (Variable context = Variable::global(symbols_, backend, "error_context_stack").element(); context;
       context = context["previous"].element()) {
    if (context["callback"].number() != row_wait_callback_) continue;
    return context.structure_at("XactLockTableWaitInfo", context["arg"].number())["rel"]["rd_rel"]["relname"]
        .text();
  }
  return "";
}

// `buffers` points to an array with an element for each buffer.
std::string WaitSubjects::relation_at(std::uint64_t address, const Variable& buffers, std::uint64_t stride,
                                      const Inspector& backend) {
  const std::uint64_t buffer = (address - buffers.number()) / std::max<std::uint64_t>(1, stride);
  if (buffer >= Variable::global(symbols_, backend, "NBuffers").number()) return "";
  return relations_.of_file(relations_.file_in_buffer(buffer, backend), backend);
}

std::string WaitSubjects::object(LockRef awaited, const guest::Event& call, const Inspector& backend) {
  const std::string_view event = awaited.name;
  if (call.kind == guest::Event::Kind::read_file || call.kind == guest::Event::Kind::write_file)
    return relation_at(call.address, Variable::global(symbols_, backend, "BufferBlocks"),
                       Variable::global(symbols_, backend, "ControlFile")["blcksz"].number(), backend);
  if (event.starts_with("LWLock:")) {
    const Variable descriptors = Variable::global(symbols_, backend, "BufferDescriptors");
    return relation_at(reinterpret_cast<std::uint64_t>(awaited.address), descriptors,
                       descriptors.element().size(), backend);
  }
  if (event == "Lock:transactionid") return table_of_awaited_row(backend);
  const Variable tag = event.starts_with("Lock:")
                           ? Variable::global(symbols_, backend, "awaitedLock")["tag"]["lock"]
                           : Variable();
  if (!tag) return "";
  const std::uint64_t second = tag["locktag_field2"].number();
  const std::uint64_t third = tag["locktag_field3"].number();
  if (event == "Lock:object")
    return fmt::format("object {} of {}", third, relations_.of_oid(second, backend));
  if (event == "Lock:advisory") {
    return tag["locktag_field4"].number() == 1
               ? fmt::format("key {}", static_cast<std::int64_t>(second << 32 | third))
               : fmt::format("keys {} and {}", static_cast<std::int32_t>(second),
                             static_cast<std::int32_t>(third));
  }
  const bool has_relation =
      std::ranges::count(std::array{"Lock:relation", "Lock:extend", "Lock:page", "Lock:tuple"}, event) > 0;
  return has_relation ? relations_.of_oid(second, backend) : "";
}

}  // namespace contend::postgres
