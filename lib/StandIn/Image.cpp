//===- Image.cpp - Reads cubins and fatbins -------------------------------===//
//
// NVIDIA documents neither layout. The constants are read off what the toolkit
// writes, and the unit tests check them against files that nvcc builds.
//
//===----------------------------------------------------------------------===//

#include "Image.h"
#include "State.h"
#include "disc-ral-c/elf_format.h"

#include <algorithm>
#include <cstring>
#include <optional>

#ifdef DISC_RAL_STANDIN_HAS_ZSTD
#include <zstd.h>
#endif

using namespace standin;

static constexpr char fatbinMagic[] = "\x50\xed\x55\xba";

template <typename T>
static T readAt(std::string_view bytes, uint64_t offset) {
  if (offset > bytes.size() || sizeof(T) > bytes.size() - offset)
    throw Refusal{CUDA_ERROR_INVALID_IMAGE};
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

static std::string_view sliceAt(std::string_view bytes, uint64_t offset,
                                uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    throw Refusal{CUDA_ERROR_INVALID_IMAGE};
  return bytes.substr(offset, size);
}

/// Calls `visit(attribute, payload)` for each record of an `.nv.*` section.
template <typename Visit>
static void forEachRecord(std::string_view section, Visit visit) {
  constexpr uint8_t sizedFormat = 4;
  for (size_t offset = 0; offset < section.size();) {
    bool sized = readAt<uint8_t>(section, offset) == sizedFormat;
    size_t size = sized ? readAt<uint16_t>(section, offset + 2) : 0;
    visit(readAt<uint8_t>(section, offset + 1),
          sized ? sliceAt(section, offset + 4, size)
                : sliceAt(section, offset + 2, 2));
    offset += 4 + size;
  }
}

static void readSignature(std::string_view section, ptx::Signature &kernel) {
  constexpr uint8_t maxBlock = 0x05, requiredBlock = 0x10, parameter = 0x17,
                    largeParameter = 0x45;
  forEachRecord(section, [&](uint8_t attribute, std::string_view payload) {
    if (attribute == parameter || attribute == largeParameter) {
      size_t ordinal = readAt<uint16_t>(payload, 4);
      kernel.parameters.resize(std::max(kernel.parameters.size(), ordinal + 1));
      kernel.parameters[ordinal] = {readAt<uint16_t>(payload, 6),
                                    attribute == parameter
                                        ? readAt<uint32_t>(payload, 8) >> 18
                                        : readAt<uint16_t>(payload, 8)};
    } else if (attribute == maxBlock) {
      auto block = readAt<std::array<unsigned, 3>>(payload, 0);
      kernel.maxThreads = size_t(block[0]) * block[1] * block[2];
    } else if (attribute == requiredBlock) {
      kernel.requiredBlock = readAt<std::array<unsigned, 3>>(payload, 0);
    }
  });
}

namespace {
struct Cubin {
  ptx::Target target;
  std::map<std::string, Assembled> kernels;
};
} // namespace

/// The result refers to `bytes`.
static disc_ral_elf_t openElf(std::string_view &bytes) {
  disc_ral_elf_t elf = {
      [](void *source, uint64_t offset, uint64_t size) -> const void * {
        return sliceAt(*static_cast<std::string_view *>(source), offset, size)
            .data();
      },
      &bytes};
  if (!disc_ral_elf_open(&elf) || elf.header.e_machine != EM_CUDA ||
      !disc_ral_elf_is_64(&elf))
    throw Refusal{CUDA_ERROR_INVALID_IMAGE};
  return elf;
}

static Cubin parseCubin(std::string_view bytes) {
  disc_ral_elf_t elf = openElf(bytes);
  const Elf64_Ehdr &header = elf.header;
  std::map<std::string, Elf64_Shdr> byName;
  for (size_t index = 0; index < header.e_shnum; ++index) {
    Elf64_Shdr section = disc_ral_elf_section(&elf, index);
    byName[disc_ral_elf_string(&elf, header.e_shstrndx, section.sh_name)] =
        section;
  }
  if (!byName.count(".symtab"))
    throw Refusal{CUDA_ERROR_INVALID_IMAGE};
  auto contentOf = [&](const Elf64_Shdr &section) {
    return sliceAt(bytes, section.sh_offset, section.sh_size);
  };

  // CUDA 13 moved the architecture and its suffix.
  Cubin cubin;
  ptx::Target &code = cubin.target;
  bool recent = header.e_ident[EI_ABIVERSION] >= 8;
  code.arch = header.e_flags >> (recent ? 8 : 0) & 0xff;
  if (!recent && (header.e_flags & 0x800))
    code.suffix = 'a';
  if (byName.count(".nv.compat"))
    forEachRecord(contentOf(byName[".nv.compat"]),
                  [&](uint8_t attribute, std::string_view payload) {
                    if (attribute == 0x09 && readAt<uint8_t>(payload, 0))
                      code.suffix = 'a';
                  });

  constexpr uint8_t registerCount = 0x2f;
  std::map<size_t, unsigned> registers;
  if (byName.count(".nv.info"))
    forEachRecord(contentOf(byName[".nv.info"]), [&](uint8_t attribute,
                                                     std::string_view payload) {
      if (attribute == registerCount)
        registers[readAt<uint32_t>(payload, 0)] = readAt<uint32_t>(payload, 4);
    });

  constexpr uint8_t entryFlag = 0x10;
  const Elf64_Shdr &table = byName[".symtab"];
  Elf64_Sym symbol;
  for (size_t index = 0; disc_ral_elf_symbol(&elf, &table, index, &symbol);
       ++index) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
        !(symbol.st_other & entryFlag))
      continue;
    std::string name = disc_ral_elf_string(&elf, table.sh_link, symbol.st_name);
    cubin.kernels[name].registers = registers[index];
    ptx::Signature &kernel = cubin.kernels[name].signature;
    if (byName.count(".nv.info." + name))
      readSignature(contentOf(byName[".nv.info." + name]), kernel);
    if (byName.count(".nv.shared." + name))
      kernel.staticShared = byName[".nv.shared." + name].sh_size;
    // From sm_90, the section also counts what the system keeps for itself.
    if (code.arch >= 90 && kernel.staticShared >= 1024)
      kernel.staticShared -= 1024;
  }
  return cubin;
}

std::map<std::string, Assembled> standin::readCubin(std::string_view bytes) {
  return parseCubin(bytes).kernels;
}

static bool runsOn(ptx::Target target, bool isPtx, int deviceArch) {
  if (target.suffix == 'a' || target.arch > deviceArch)
    return target.arch == deviceArch;
  return (isPtx && !target.suffix) || target.arch / 10 == deviceArch / 10;
}

void Code::addPtx(std::string given, std::string &log) {
  try {
    module = ptx::parse(given);
    text = std::move(given);
  } catch (const ptx::SyntaxError &error) {
    log = error.message;
    throw Refusal{given.find(".version") == given.npos
                      ? CUDA_ERROR_INVALID_IMAGE
                      : CUDA_ERROR_INVALID_PTX};
  }
}

/// Returns nothing for a compression that this build cannot undo.
static std::optional<std::string> unpackEntry(std::string_view header,
                                              std::string_view payload) {
  auto unpackedSize = readAt<uint64_t>(header, 56);
  if (unpackedSize == 0)
    return std::string(payload);
#ifdef DISC_RAL_STANDIN_HAS_ZSTD
  payload = sliceAt(payload, 0, readAt<uint32_t>(header, 16));
  std::string unpacked(std::min<uint64_t>(unpackedSize, 1 << 28), '\0');
  if (!ZSTD_isError(ZSTD_decompress(unpacked.data(), unpacked.size(),
                                    payload.data(), payload.size())))
    return unpacked;
#endif
  return std::nullopt;
}

/// Takes the newest cubin that suits the device, and the newest PTX.
static Code parseFatbin(std::string_view bytes, int deviceArch,
                        std::string &log) {
  constexpr uint16_t ptxKind = 1, cubinKind = 2;
  Code best;
  std::optional<Cubin> cubin;
  bool skipped = false;
  for (uint64_t offset = readAt<uint16_t>(bytes, 6); offset < bytes.size();) {
    std::string_view header =
        sliceAt(bytes, offset, readAt<uint32_t>(bytes, offset + 4));
    std::string_view payload =
        sliceAt(bytes, offset + header.size(), readAt<uint64_t>(header, 8));
    offset += header.size() + payload.size();
    auto kind = readAt<uint16_t>(header, 0);
    if (kind != ptxKind && kind != cubinKind)
      continue;
    std::optional<std::string> content = unpackEntry(header, payload);
    skipped |= !content;
    if (!content)
      continue;
    if (kind == cubinKind) {
      Cubin read = parseCubin(*content);
      if (runsOn(read.target, /*isPtx=*/false, deviceArch) &&
          (!cubin || read.target.arch > cubin->target.arch))
        cubin = std::move(read);
      continue;
    }
    Code read;
    read.addPtx(content->substr(0, content->find('\0')), log);
    ptx::Target target = ptx::getTarget(*read.module);
    if (runsOn(target, /*isPtx=*/true, deviceArch) &&
        (!best.module || target.arch > ptx::getTarget(*best.module).arch))
      best = std::move(read);
  }
  if (!best.module && skipped)
    violate(
        CUDA_ERROR_NOT_SUPPORTED,
        "the stand-in cannot unpack this fatbin; build it with --no-compress");
  if (!best.module && !cubin)
    throw Refusal{CUDA_ERROR_NO_BINARY_FOR_GPU};
  if (cubin)
    best.kernels = std::move(cubin->kernels);
  return best;
}

Code standin::readImage(const void *data, int deviceArch, std::string &log) {
  const auto *start = static_cast<const char *>(data);
  // These stop at a NUL, so that a short text is not read past its end.
  bool isElf = std::strncmp(start, ELFMAG, SELFMAG) == 0;
  bool isFatbin = std::strncmp(start, fatbinMagic, 4) == 0;
  if ((isElf || isFatbin) && reinterpret_cast<uintptr_t>(data) % 8 != 0)
    violate(CUDA_ERROR_INVALID_IMAGE, "the image is not aligned to 8 bytes");

  if (isFatbin) {
    std::string_view header(start, 16);
    return parseFatbin(
        {start, readAt<uint16_t>(header, 6) + readAt<uint64_t>(header, 8)},
        deviceArch, log);
  }
  Code code;
  ptx::Target target;
  if (isElf) {
    std::string_view header(start, sizeof(Elf64_Ehdr));
    disc_ral_elf_t elf = openElf(header);
    Cubin cubin = parseCubin({start, size_t(disc_ral_elf_end(&elf))});
    target = cubin.target;
    code.kernels = std::move(cubin.kernels);
  } else {
    code.addPtx(start, log);
    target = ptx::getTarget(*code.module);
  }
  if (!runsOn(target, /*isPtx=*/!isElf, deviceArch))
    throw Refusal{CUDA_ERROR_NO_BINARY_FOR_GPU};
  return code;
}
