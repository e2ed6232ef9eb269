//===- full-disk.c - Preloaded, it makes one folder a small disk ----------===//
//
// The file $FULL_ROOM has the bytes that processes may still `write` under
// $FULL_FOLDER, and -1 once one of them has been refused.
//
//===----------------------------------------------------------------------===//

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static int isInside(const char *path) {
  const char *folder = getenv("FULL_FOLDER");
  return strncmp(path, folder, strlen(folder)) == 0;
}

/// Takes `bytes` from the room, and returns what there was before.
static long takeRoom(long bytes) {
  char line[32] = "";
  FILE *file = fopen(getenv("FULL_ROOM"), "r");
  if (!file || !fgets(line, sizeof(line), file))
    abort();
  long room = strtol(line, NULL, 10);
  file = freopen(NULL, "w", file);
  fprintf(file, "%ld\n", room <= 0 ? -1 : room > bytes ? room - bytes : 0);
  fclose(file);
  return room;
}

ssize_t write(int descriptor, const void *data, size_t bytes) {
  char link[32], path[4096] = "";
  snprintf(link, sizeof(link), "/proc/self/fd/%d", descriptor);
  if (readlink(link, path, sizeof(path) - 1) > 0 && isInside(path)) {
    long room = takeRoom(bytes);
    errno = ENOSPC;
    if (room <= 0)
      return -1;
    if ((size_t)room < bytes)
      bytes = room;
  }
  return syscall(SYS_write, descriptor, data, bytes);
}

int statvfs(const char *path, struct statvfs *space) {
  memset(space, 0, sizeof(*space));
  space->f_frsize = 1;
  space->f_bavail = !isInside(path) || takeRoom(0) > 0 ? 1 << 30 : 0;
  return 0;
}
