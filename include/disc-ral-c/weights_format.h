//===- weights_format.h - Checks a weights file's content ---------*- C -*-===//
//
// module.h has the file's layout. Applications do not need this header, which
// needs xxHash's and _GNU_SOURCE.
//
//===----------------------------------------------------------------------===//

#ifndef DISC_RAL_C_WEIGHTS_FORMAT_H
#define DISC_RAL_C_WEIGHTS_FORMAT_H

#include "disc-ral-c/module.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/// Returns zero, or a value of `errno`.
static inline int disc_ral_weights_read(int file, uint64_t offset, char *to,
                                        size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    ssize_t got = pread(file, to + done, bytes - done, offset + done);
    if (got > 0)
      done += got;
    else if (got == 0)
      return ENODATA;
    else if (errno != EINTR)
      return errno;
  }
  return 0;
}

/// Computes the digest that the header of `file`, which has `bytes`, should
/// hold. Returns zero, or a value of `errno`. It reads through one buffer, so
/// that the file adds nothing to the resident set. A hole is not read at all.
static inline int disc_ral_weights_digest(int file, uint64_t bytes,
                                          uint64_t digest[2]) {
  const size_t step = DISC_RAL_WEIGHTS_CHUNK_BYTES;
  char *chunk = (char *)calloc(1, step);
  if (!chunk)
    return ENOMEM;
  const XXH128_hash_t of_hole = XXH3_128bits(chunk, step);
  XXH3_state_t list;
  XXH3_INITSTATE(&list);
  XXH3_128bits_reset(&list);
  int error = 0;
  for (uint64_t at = DISC_RAL_WEIGHTS_HEADER_BYTES; at < bytes && !error;
       at += step) {
    XXH128_hash_t hash = of_hole;
    if (lseek(file, at, SEEK_DATA) < (off_t)(at + step)) {
      size_t size = bytes - at < step ? bytes - at : step;
      error = disc_ral_weights_read(file, at, chunk, size);
      hash = XXH3_128bits(chunk, size);
    }
    XXH3_128bits_update(&list, &hash, sizeof(hash));
  }
  free(chunk);
  XXH128_hash_t whole = XXH3_128bits_digest(&list);
  digest[0] = whole.low64;
  digest[1] = whole.high64;
  return error;
}

#endif // DISC_RAL_C_WEIGHTS_FORMAT_H
