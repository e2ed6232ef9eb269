# The headers of C, POSIX, glibc and the compilers. Under `cc -I`, a bundle's N.h
# would hide the one of its name, so such a bundle's header is N.bundle.h.
set(system_headers
  aio aliases alloca ar argp argz arm_neon assert byteswap complex cpio cpuid
  crypt ctype cuda cuda_runtime cxxabi dirent dlfcn elf endian envz err errno
  error execinfo fcntl features features-time64 fenv float fmtmsg fnmatch fstab
  fts ftw gconv getopt glob gnu-versions grp gshadow iconv ifaddrs immintrin
  inttypes iso646 langinfo lastlog libgen libintl limits link locale malloc math
  mcheck memory mntent monetary mqueue netdb nl_types nss obstack omp paths poll
  printf proc_service pthread pty pwd re_comp regex regexp resolv sched search
  semaphore setjmp sgtty shadow signal spawn stab stdalign stdarg stdatomic
  stdbit stdbool stdc-predef stdckdint stddef stdint stdint-gcc stdio stdio_ext
  stdlib stdnoreturn string strings syscall sysexits syslimits syslog tar termio
  termios tgmath thread_db threads time ttyent uchar ucontext ulimit unistd
  unwind utime utmp utmpx values wait wchar wctype wordexp x86intrin)
