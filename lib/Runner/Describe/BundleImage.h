//===- BundleImage.h - A bundle's memory, without loading it --------------===//

#ifndef DISC_RAL_LIB_RUNNER_DESCRIBE_BUNDLEIMAGE_H
#define DISC_RAL_LIB_RUNNER_DESCRIBE_BUNDLEIMAGE_H

#include <cstdint>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

namespace disc_ral::runner {

/// What a shared library for any little-endian target would hold once loaded at
/// address zero. Nothing in it is run.
class BundleImage {
public:
  explicit BundleImage(const std::string &path);

  uint64_t getDescriptor() const { return descriptor; }
  size_t getPointerBytes() const { return pointerBytes; }
  /// Of an integer of that size, in a struct.
  size_t getAlignment(size_t bytes) const;

  uint64_t readInteger(uint64_t address, size_t bytes) const;
  uint64_t readPointer(uint64_t address) const;
  /// Empty for a null pointer.
  std::string readString(uint64_t address) const;
  /// Calls `visit` with a `RecordReader` for each struct of an array.
  template <typename Visit>
  void forEach(uint64_t array, uint32_t count, Visit visit) const;

  [[noreturn]] void reject() const;

private:
  struct Segment {
    uint64_t address, offset, bytes;
  };

  template <typename Elf>
  void readTables();
  template <typename T>
  T readAt(uint64_t offset) const;
  uint64_t getOffset(uint64_t address, size_t bytes) const;

  std::string path, content;
  size_t pointerBytes = 0;
  uint16_t machine = 0;
  std::vector<Segment> segments;
  /// The pointers that are in a relocation, and not in their place.
  std::map<uint64_t, uint64_t> addends;
  uint64_t descriptor = 0;
};

/// Reads a struct of module.h, field by field, as the image's target lays it
/// out. A field past the struct's own size is zero.
class RecordReader {
public:
  RecordReader(const BundleImage &image, uint64_t address)
      : image(image), address(address), size(image.readInteger(address, 4)) {}

  /// The next field, which is of type `T`; for a pointer, its address.
  template <typename T>
  uint64_t next() {
    constexpr bool isPointer = std::is_pointer_v<T>;
    size_t bytes = image.getPointerBytes();
    if constexpr (!isPointer)
      bytes = sizeof(T);
    size_t alignment = image.getAlignment(bytes);
    uint64_t at = (end + alignment - 1) / alignment * alignment;
    end = at + bytes;
    if (end > size)
      return 0;
    return isPointer ? image.readPointer(address + at)
                     : image.readInteger(address + at, bytes);
  }
  uint32_t word() { return next<uint32_t>(); }
  uint64_t pointer() { return next<void *>(); }
  std::string string() { return image.readString(pointer()); }

private:
  const BundleImage &image;
  uint64_t address, size;
  uint64_t end = 4;
};

template <typename Visit>
void BundleImage::forEach(uint64_t array, uint32_t count, Visit visit) const {
  uint64_t stride = count ? readInteger(array, 4) : 0;
  if (count && !stride)
    reject();
  for (uint32_t index = 0; index < count; ++index)
    visit(RecordReader(*this, array + index * stride));
}

} // namespace disc_ral::runner

#endif // DISC_RAL_LIB_RUNNER_DESCRIBE_BUNDLEIMAGE_H
