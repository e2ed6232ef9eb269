//===- Npy.cpp - NumPy's .npy files ---------------------------------------===//

#include "Host/Values/Npy.h"
#include "Core/Error.h"
#include "Core/ValueType.h"
#include "Core/View.h"

#include <algorithm>
#include <charconv>
#include <set>

using namespace disc_ral::host;
using namespace disc_ral::runtime;

static constexpr std::string_view magic = "\x93NUMPY";
static constexpr char nativeOrder =
    __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

/// NumPy has neither bf16 nor 8-bit floats, and `ml_dtypes` saves them as
/// opaque bytes. Only an f8E5M2 it saves as "f1", which NumPy cannot read.
static constexpr std::string_view anyFloat8Code = "V1";
static constexpr std::pair<int32_t, std::string_view> typeCodes[] = {
    {DISC_RAL_I1, "b1"},
    {DISC_RAL_I8, "i1"},
    {DISC_RAL_I16, "i2"},
    {DISC_RAL_I32, "i4"},
    {DISC_RAL_I64, "i8"},
    {DISC_RAL_UI8, "u1"},
    {DISC_RAL_UI16, "u2"},
    {DISC_RAL_UI32, "u4"},
    {DISC_RAL_UI64, "u8"},
    {DISC_RAL_F16, "f2"},
    {DISC_RAL_BF16, "V2"},
    {DISC_RAL_F32, "f4"},
    {DISC_RAL_F64, "f8"},
    {DISC_RAL_CF32, "c8"},
    {DISC_RAL_CF64, "c16"},
    {DISC_RAL_F8E5M2, "f1"},
    {DISC_RAL_F8E5M2, anyFloat8Code}};

template <typename... Ts>
[[noreturn]] static void reject(const Ts &...pieces) {
  throwError(DISC_RAL_ERROR_INVALID_ARGUMENT, pieces...);
}

namespace {

/// The header, which is a Python dictionary with three keys.
class Header {
public:
  explicit Header(std::string_view text) : rest(text) {
    std::set<std::string_view> keys;
    expect("{");
    while (!consume("}")) {
      std::string_view key = parseString();
      keys.insert(key);
      expect(":");
      if (key == "descr")
        descr = parseDescr();
      else if (key == "fortran_order")
        fortranOrder = parseBool();
      else if (key == "shape")
        shape = parseShape();
      else
        malformed();
      consume(",");
    }
    if (keys.size() != 3)
      malformed();
  }

  std::string_view descr;
  bool fortranOrder = false;
  std::vector<int64_t> shape;

private:
  [[noreturn]] static void malformed() {
    reject("the .npy header is malformed");
  }

  bool consume(std::string_view token) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\n"), rest.size()));
    if (rest.substr(0, token.size()) != token)
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!consume(token))
      malformed();
  }

  std::string_view parseString() {
    size_t end = consume("'")    ? rest.find('\'')
                 : consume("\"") ? rest.find('"')
                                 : rest.npos;
    if (end == rest.npos)
      malformed();
    std::string_view text = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    return text;
  }

  std::string_view parseDescr() {
    if (consume("["))
      reject("structured arrays are not supported");
    return parseString();
  }

  bool parseBool() {
    if (consume("True"))
      return true;
    expect("False");
    return false;
  }

  std::vector<int64_t> parseShape() {
    std::vector<int64_t> sizes;
    expect("(");
    while (!consume(")")) {
      int64_t size = 0;
      auto [next, status] =
          std::from_chars(rest.data(), rest.data() + rest.size(), size);
      if (status != std::errc() || size < 0)
        malformed();
      sizes.push_back(size);
      rest.remove_prefix(next - rest.data());
      // Python 2 marked its long integers.
      consume("L");
      consume(",");
    }
    return sizes;
  }

  std::string_view rest;
};

} // namespace

/// Returns an array without data.
static Array parseType(const Header &header) {
  std::string_view descr = header.descr;
  std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0);
  for (auto [element, known] : typeCodes)
    if (code == known)
      return {element, header.shape, {}, code == anyFloat8Code};
  reject("the dtype '", descr, "' is not supported");
}

static Array toRowMajor(Array array) {
  std::vector<int64_t> sizes(array.sizes.rbegin(), array.sizes.rend()),
      strides(sizes.size());
  computeDenseStrides(sizes.size(), sizes.data(), strides.data());
  std::reverse(strides.begin(), strides.end());
  array.bytes = Array::copyOf({sizeof(disc_ral_value_t), array.element,
                               int32_t(sizes.size()), array.bytes.data(),
                               array.sizes.data(), strides.data(), nullptr,
                               DISC_RAL_MEMORY_HOST})
                    .bytes;
  return array;
}

namespace {
/// What a file's header says.
struct Layout {
  /// Without data.
  Array array;
  size_t dataOffset;
  bool isSwapped, isFortran;
};
} // namespace

/// `file` need not go on after the header.
static Layout readLayout(std::string_view file, uint64_t fileBytes) {
  if (file.compare(0, magic.size(), magic) != 0)
    reject("not a .npy file");
  auto require = [&](uint64_t size) {
    if (file.size() < size)
      reject("the .npy header is truncated");
  };
  require(magic.size() + 2);
  int version = uint8_t(file[magic.size()]);
  if (version < 1 || version > 3)
    reject(".npy version ", version, " is not supported");

  size_t start = magic.size() + 2 + (version == 1 ? 2 : 4);
  require(start);
  uint64_t length = 0;
  for (size_t index = start; index-- > magic.size() + 2;)
    length = length << 8 | uint8_t(file[index]);
  require(start + length);

  Header header(file.substr(start, length));
  Array array = parseType(header);
  if (uint64_t bytes = fileBytes - start - length; bytes != array.countBytes())
    reject("its shape needs ", countOf(array.countBytes(), "byte"),
           " of data, but the file has ", bytes);
  return {std::move(array), size_t(start + length),
          header.descr.front() == (nativeOrder == '<' ? '>' : '<'),
          header.fortranOrder};
}

Array disc_ral::host::decodeNpyHeader(std::string_view start,
                                      uint64_t fileBytes) {
  return readLayout(start, fileBytes).array;
}

Array disc_ral::host::decodeNpy(std::string file) {
  auto [array, dataOffset, isSwapped, isFortran] =
      readLayout(file, file.size());
  array.bytes = std::move(file.erase(0, dataOffset));
  if (int64_t size = elementBytes(partOf(array.element)); isSwapped)
    for (auto element = array.bytes.begin(); element != array.bytes.end();
         element += size)
      std::reverse(element, element + size);
  if (array.element == DISC_RAL_I1)
    for (char &byte : array.bytes)
      byte = byte != 0;
  return isFortran ? toRowMajor(std::move(array)) : std::move(array);
}

static std::string_view getTypeCode(int32_t element) {
  if (isFloat8(element))
    return anyFloat8Code;
  for (auto [known, code] : typeCodes)
    if (known == element)
      return code;
  reject("a pointer cannot be saved in a .npy file, since an address means "
         "nothing in another process");
}

std::string disc_ral::host::encodeNpyHeader(const Array &array) {
  std::string descr(
      1, disc_ral_element_bytes(array.element) == 1 ? '|' : nativeOrder);
  descr += getTypeCode(array.element);
  std::string shape;
  for (int64_t size : array.sizes)
    shape += concat(shape.empty() ? "" : ", ", size);
  std::string text =
      concat("{'descr': '", descr, "', 'fortran_order': False, 'shape': (",
             shape, array.sizes.size() == 1 ? "," : "", "), }");

  // The data starts at a multiple of 64 bytes.
  bool fitsVersion1 = text.size() + 64 <= UINT16_MAX;
  size_t lengthBytes = fitsVersion1 ? 2 : 4;
  text.append(-(magic.size() + 2 + lengthBytes + text.size() + 1) % 64, ' ');
  text += '\n';
  std::string header(magic);
  header += {char(fitsVersion1 ? 1 : 2), '\0'};
  for (size_t index = 0; index < lengthBytes; ++index)
    header += char(text.size() >> 8 * index);
  return header + text;
}
