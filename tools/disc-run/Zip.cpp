//===- Zip.cpp - The members of a zip archive -----------------------------===//

#include "disc-run/Zip.h"
#include "Core/Error.h"
#include "Host/Text.h"

#include <archive.h>
#include <archive_entry.h>
#include <clocale>
#include <memory>

using namespace disc_ral;
using namespace disc_ral::runner;

static constexpr size_t chunkBytes = 1 << 20;

template <typename... Ts>
[[noreturn]] static void fail(const Ts &...pieces) {
  runtime::throwError(DISC_RAL_ERROR_FAILED,
                      host::escapeForTerminal(runtime::concat(pieces...)));
}

static std::string getReason(archive *zip) {
  const char *text = archive_error_string(zip);
  std::string reason = text ? text : "it is cut short";
  return reason.substr(0, reason.find('\n'));
}

template <typename T, typename Free>
static auto own(T *object, Free *free) {
  if (!object)
    throw std::bad_alloc();
  return std::unique_ptr<T, Free *>(object, free);
}

namespace {
/// libarchive converts names to and from the thread's locale.
class InUtf8Locale {
public:
  InUtf8Locale()
      : locale(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)),
        before(uselocale(locale)) {}
  InUtf8Locale(const InUtf8Locale &) = delete;
  InUtf8Locale &operator=(const InUtf8Locale &) = delete;
  ~InUtf8Locale() {
    uselocale(before);
    if (locale)
      freelocale(locale);
  }

private:
  locale_t locale, before;
};
} // namespace

void runner::requireZip() {}

/// Appends fewer than `count` bytes only at the member's end.
static size_t append(archive *zip, std::string &to, size_t count) {
  size_t start = to.size();
  to.resize(start + count);
  la_ssize_t got = archive_read_data(zip, &to[start], count);
  if (got < 0)
    fail("it cannot be unpacked: ", getReason(zip));
  to.resize(start + got);
  return got;
}

/// `left` is what the archive claims that the member still has.
static void unpack(archive *zip, uint64_t &left, std::string &to,
                   uint64_t count) {
  for (count = std::min(count, left); count > 0;) {
    size_t got = append(zip, to, std::min<uint64_t>(count, chunkBytes));
    if (got == 0)
      fail("it is shorter than the archive says");
    count -= got;
    left -= got;
  }
  // Reading past the end also checks the CRC.
  if (std::string more; left == 0 && append(zip, more, 1) != 0)
    fail("it is longer than the archive says");
}

void runner::readZip(const ZipSource &source,
                     const std::function<void(const ZipMember &)> &visit) {
  InUtf8Locale inUtf8;
  auto owner = own(archive_read_new(), archive_read_free);
  archive *zip = owner.get();
  // This one follows the archive's directory, as NumPy does.
  archive_read_support_format_zip_seekable(zip);
  if ((source.content ? archive_read_open_memory(zip, source.content->data(),
                                                 source.content->size())
                      : archive_read_open_filename(zip, source.path.c_str(),
                                                   1 << 16)) != ARCHIVE_OK)
    fail("the archive is damaged or cut short: ", getReason(zip));

  std::string place = "its first member";
  for (archive_entry *entry = nullptr;;) {
    int status = archive_read_next_header(zip, &entry);
    if (status == ARCHIVE_EOF)
      return;
    const char *name =
        status >= ARCHIVE_WARN ? archive_entry_pathname(entry) : nullptr;
    if (status != ARCHIVE_OK || !name)
      fail("the archive is damaged at ",
           name ? runtime::concat("its member '", name, "'") : place, ": ",
           getReason(zip));
    place = runtime::concat("the member after '", name, "'");
    if (archive_entry_filetype(entry) == AE_IFDIR)
      continue;
    uint64_t left = archive_entry_size(entry);
    visit({name, left, [&](std::string &to, uint64_t count) {
             unpack(zip, left, to, count);
           }});
  }
}

namespace {
/// Keeps exceptions out of libarchive's frames.
struct Sink {
  static la_ssize_t write(archive *, void *self, const void *data,
                          size_t size) {
    Sink &sink = *static_cast<Sink *>(self);
    try {
      if (sink.isOpen)
        sink.file.append({static_cast<const char *>(data), size});
      return size;
    } catch (...) {
      sink.failure = std::current_exception();
      sink.isOpen = false;
      return -1;
    }
  }

  host::AtomicFile &file;
  bool isOpen = true;
  std::exception_ptr failure = nullptr;
};
} // namespace

void runner::writeZip(host::AtomicFile &file,
                      const std::function<void(const AddToZip &)> &fill) {
  InUtf8Locale inUtf8;
  Sink sink{file};
  auto owner = own(archive_write_new(), archive_write_free);
  archive *zip = owner.get();
  auto expect = [&](bool hasWorked) {
    if (sink.failure)
      std::rethrow_exception(sink.failure);
    if (!hasWorked)
      fail(getReason(zip));
  };
  expect(archive_write_set_format_zip(zip) == ARCHIVE_OK &&
         archive_write_set_options(zip, "compression=store,hdrcharset=UTF-8") ==
             ARCHIVE_OK &&
         archive_write_set_bytes_per_block(zip, 0) == ARCHIVE_OK &&
         archive_write_open(zip, &sink, nullptr, Sink::write, nullptr) ==
             ARCHIVE_OK);

  auto add = [&](const std::string &name,
                 std::initializer_list<std::string_view> pieces) {
    if (name.size() > UINT16_MAX)
      fail("a member's name may have at most ", UINT16_MAX, " bytes");
    if (std::mbstowcs(nullptr, name.c_str(), 0) == size_t(-1))
      fail("a member's name must be UTF-8");
    la_int64_t bytes = 0;
    for (std::string_view piece : pieces)
      bytes += piece.size();
    auto entry = own(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), bytes);
    expect(archive_write_header(zip, entry.get()) == ARCHIVE_OK);
    for (std::string_view piece : pieces) {
      while (!piece.empty()) {
        la_ssize_t written = archive_write_data(
            zip, piece.data(), std::min(piece.size(), chunkBytes));
        expect(written > 0);
        piece.remove_prefix(written);
      }
    }
  };
  try {
    fill(add);
  } catch (...) {
    // Freeing it writes a directory, with which a pipe's reader would take the
    // archive for whole.
    sink.isOpen = false;
    throw;
  }
  expect(archive_write_close(zip) == ARCHIVE_OK);
}
