#include "support/user_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "support/descriptor.hpp"
#include "support/encoding.hpp"
#include "support/errors.hpp"
#include "support/journal_lock.hpp"
#include "support/units.hpp"

namespace contend {
namespace {

std::string read_all_bytes(int file, const std::string& source) {
  const auto check_size = [&](std::size_t size) {
    if (size <= kMaxUserFileBytes) return;
    throw InputError(fmt::format("{} is larger than the limit of {}; split it or cut it down", source,
                                 format_bytes(kMaxUserFileBytes)));
  };
  std::string bytes;
  struct stat status {};
  if (fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
    check_size(static_cast<std::size_t>(status.st_size));
    bytes.reserve(static_cast<std::size_t>(status.st_size));
  }
  std::array<char, 1 << 16> block{};
  for (;;) {
    const ssize_t size = read(file, block.data(), block.size());
    if (size == 0) return bytes;
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) throw InputError(fmt::format("cannot read {}: {}", source, std::strerror(errno)));
    check_size(bytes.size() + static_cast<std::size_t>(size));
    bytes.append(block.data(), static_cast<std::size_t>(size));
  }
}

// Renaming onto a symbolic link would replace the link, not the file that the user means.
std::string follow_links(const std::string& path) {
  std::filesystem::path target = path;
  std::error_code error;
  for (int hops = 0; hops < 40 && std::filesystem::is_symlink(target, error); ++hops) {
    target = target.parent_path() / std::filesystem::read_symlink(target, error);
  }
  return target;
}

std::string temporary_path(const std::string& target) { return target + ".saving"; }

int create_temporary(const std::string& temporary) {
  unlink(temporary.c_str());  // left by a crash
  return open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

}  // namespace

std::string source_name(const std::string& path) { return path == "-" ? "standard input" : path; }

std::string read_user_text(const std::string& path) {
  const std::string source = source_name(path);
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) throw InputError(fmt::format("cannot read {}: {}", source, std::strerror(errno)));
  std::string bytes = read_all_bytes(file.number(), source);
  const bool archive = bytes.starts_with("\x1F\x8B") || bytes.starts_with("PK\x03\x04");
  std::string text = archive ? std::string() : decode_text(std::move(bytes));
  if (archive || text.find('\0') != std::string::npos) {
    throw InputError(fmt::format(
        "{} is a binary file, not text; unpack an archive first, and save a spreadsheet as CSV", source));
  }
  return text;
}

std::string journal_path_of(const std::string& path) { return follow_links(path) + ".journal"; }

void require_writable(const std::string& path, bool overwrite) {
  const auto refuse = [&](std::string_view reason) {
    throw InputError(fmt::format("cannot write '{}': {}", path, reason));
  };
  if (path.empty() || path == "-") refuse("give a file's name; --format json prints to standard output");
  if (const Descriptor journal(open(journal_path_of(path).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
      journal.is_open())
    lock_journal(journal, LOCK_SH, path);
  struct stat status {};
  if (stat(path.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) refuse("it is a directory; give a file's name");
    if (!S_ISREG(status.st_mode)) refuse("it is not a regular file; --format json prints to standard output");
    if (!overwrite) throw InputError(fmt::format("{} exists; add --force to replace it", path));
    if (access(path.c_str(), W_OK) != 0) refuse(std::strerror(errno));
  }
  const std::string probe = fmt::format("{}.{}", follow_links(path), getpid());
  if (!Descriptor(open(probe.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)).is_open()) {
    if (errno == EEXIST) return;
    refuse(errno == ENOENT ? "its directory does not exist or takes no files" : std::strerror(errno));
  }
  unlink(probe.c_str());
}

void write_atomically(const std::string& path, std::string_view contents) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk.
  const std::string target = follow_links(path);
  struct stat old {};
  const bool replacing = stat(target.c_str(), &old) == 0;
  if (replacing && !S_ISREG(old.st_mode))
    throw HostError(fmt::format("cannot write {}: not a regular file", path));
  const std::string temporary = temporary_path(target);
  const Descriptor file(create_temporary(temporary));
  if (file.is_open() && replacing) fchmod(file.number(), old.st_mode & 0777);
  if (!file.is_open() || !file.write_durably(contents) || rename(temporary.c_str(), target.c_str()) != 0) {
    const std::string reason = std::strerror(errno);
    unlink(temporary.c_str());
    throw HostError(fmt::format("cannot write {}: {}", path, reason));
  }
  const std::string folder = std::filesystem::path(target).parent_path() / ".";
  const Descriptor directory(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (directory.is_open()) fsync(directory.number());  // so that the new name survives a power cut
}

}  // namespace contend
