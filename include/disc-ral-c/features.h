//===- features.h - Instruction sets that a load checks -------------------===//
//
// A descriptor lists those that its target has, under LLVM's names. They are
// the ones that LLVM picks instructions from by itself, so a bundle is not
// refused for a system feature that it cannot have used.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_C_FEATURES_H
#define DISC_RAL_C_FEATURES_H

// clang-format off

/// X(name, CPUID leaf, subleaf, register from eax = 0 to edx = 3, bit, the XCR0
/// bits that the system must have enabled).
#define DISC_RAL_X86_FEATURES(X)                                               \
  X("sse3", 1, 0, 2, 0, 0) X("ssse3", 1, 0, 2, 9, 0)                           \
  X("sse4.1", 1, 0, 2, 19, 0) X("sse4.2", 1, 0, 2, 20, 0)                      \
  X("popcnt", 1, 0, 2, 23, 0) X("cx16", 1, 0, 2, 13, 0)                        \
  X("movbe", 1, 0, 2, 22, 0) X("sahf", 0x80000001, 0, 2, 0, 0)                 \
  X("lzcnt", 0x80000001, 0, 2, 5, 0) X("sse4a", 0x80000001, 0, 2, 6, 0)        \
  X("xop", 0x80000001, 0, 2, 11, 6) X("fma4", 0x80000001, 0, 2, 16, 6)         \
  X("tbm", 0x80000001, 0, 2, 21, 0)                                            \
  X("bmi", 7, 0, 1, 3, 0) X("bmi2", 7, 0, 1, 8, 0) X("gfni", 7, 0, 2, 8, 0)    \
  X("avx", 1, 0, 2, 28, 6) X("fma", 1, 0, 2, 12, 6) X("f16c", 1, 0, 2, 29, 6)  \
  X("avx2", 7, 0, 1, 5, 6) X("avxvnni", 7, 1, 0, 4, 6)                         \
  X("avxifma", 7, 1, 0, 23, 6) X("avxvnniint8", 7, 1, 3, 4, 6)                 \
  X("avxneconvert", 7, 1, 3, 5, 6) X("avxvnniint16", 7, 1, 3, 10, 6)           \
  X("avx512f", 7, 0, 1, 16, 0xe6) X("avx512dq", 7, 0, 1, 17, 0xe6)             \
  X("avx512ifma", 7, 0, 1, 21, 0xe6) X("avx512cd", 7, 0, 1, 28, 0xe6)          \
  X("avx512bw", 7, 0, 1, 30, 0xe6) X("avx512vl", 7, 0, 1, 31, 0xe6)            \
  X("avx512vbmi", 7, 0, 2, 1, 0xe6) X("avx512vbmi2", 7, 0, 2, 6, 0xe6)         \
  X("avx512vnni", 7, 0, 2, 11, 0xe6) X("avx512bitalg", 7, 0, 2, 12, 0xe6)      \
  X("avx512vpopcntdq", 7, 0, 2, 14, 0xe6) X("avx512fp16", 7, 0, 3, 23, 0xe6)   \
  X("avx512bf16", 7, 1, 0, 5, 0xe6) X("avx10.2", 0x24, 0, 1, 1, 0xe6)          \
  X("egpr", 7, 1, 3, 21, 0x80000) X("ndd", 7, 1, 3, 21, 0x80000)

/// Where Linux reports a feature: in the auxiliary vector, or through
/// `riscv_hwprobe`.
enum { DISC_RAL_HWCAP, DISC_RAL_HWCAP2, DISC_RAL_HWPROBE };

/// X(name, word, bit).
#define DISC_RAL_AARCH64_FEATURES(X)                                           \
  X("neon", DISC_RAL_HWCAP, 1) X("lse", DISC_RAL_HWCAP, 8)                     \
  X("fullfp16", DISC_RAL_HWCAP, 10) X("rdm", DISC_RAL_HWCAP, 12)               \
  X("complxnum", DISC_RAL_HWCAP, 14) X("rcpc", DISC_RAL_HWCAP, 15)             \
  X("sha3", DISC_RAL_HWCAP, 17) X("dotprod", DISC_RAL_HWCAP, 20)               \
  X("sve", DISC_RAL_HWCAP, 22) X("fp16fml", DISC_RAL_HWCAP, 23)                \
  X("rcpc-immo", DISC_RAL_HWCAP, 26) X("sve2", DISC_RAL_HWCAP2, 1)             \
  X("fptoint", DISC_RAL_HWCAP2, 8) X("i8mm", DISC_RAL_HWCAP2, 13)              \
  X("bf16", DISC_RAL_HWCAP2, 14) X("cssc", DISC_RAL_HWCAP2, 34)                \
  X("sve2p1", DISC_RAL_HWCAP2, 36) X("mops", DISC_RAL_HWCAP2, 43)              \
  X("hbc", DISC_RAL_HWCAP2, 44) X("rcpc3", DISC_RAL_HWCAP2, 46)                \
  X("lse128", DISC_RAL_HWCAP2, 47)

/// Linux has no bit for Armv8 itself, so `crc` stands in for it.
#define DISC_RAL_ARM_FEATURES(X)                                               \
  X("vfp2", DISC_RAL_HWCAP, 6) X("neon", DISC_RAL_HWCAP, 12)                   \
  X("vfp3d16", DISC_RAL_HWCAP, 13) X("vfp4d16", DISC_RAL_HWCAP, 16)            \
  X("hwdiv-arm", DISC_RAL_HWCAP, 17) X("hwdiv", DISC_RAL_HWCAP, 18)            \
  X("d32", DISC_RAL_HWCAP, 19) X("fullfp16", DISC_RAL_HWCAP, 22)               \
  X("crc", DISC_RAL_HWCAP2, 4)

#define DISC_RAL_RISCV_FEATURES(X)                                             \
  X("m", DISC_RAL_HWCAP, 'm' - 'a') X("a", DISC_RAL_HWCAP, 0)                  \
  X("f", DISC_RAL_HWCAP, 'f' - 'a') X("d", DISC_RAL_HWCAP, 'd' - 'a')          \
  X("c", DISC_RAL_HWCAP, 'c' - 'a') X("v", DISC_RAL_HWCAP, 'v' - 'a')          \
  X("zba", DISC_RAL_HWPROBE, 3) X("zbb", DISC_RAL_HWPROBE, 4)                  \
  X("zbs", DISC_RAL_HWPROBE, 5) X("zbkb", DISC_RAL_HWPROBE, 8)                 \
  X("zvbb", DISC_RAL_HWPROBE, 17) X("zfh", DISC_RAL_HWPROBE, 27)               \
  X("zfhmin", DISC_RAL_HWPROBE, 28) X("zvfh", DISC_RAL_HWPROBE, 30)            \
  X("zvfhmin", DISC_RAL_HWPROBE, 31) X("zfa", DISC_RAL_HWPROBE, 32)            \
  X("zacas", DISC_RAL_HWPROBE, 34) X("zicond", DISC_RAL_HWPROBE, 35)           \
  X("zcb", DISC_RAL_HWPROBE, 44)

// clang-format on

#endif // DISC_RAL_C_FEATURES_H
