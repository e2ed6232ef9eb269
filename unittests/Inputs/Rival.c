//===- Rival.c - Another `hundred`, in two libraries ----------------------===//

#include <stdint.h>

#ifdef IS_BASE
int32_t ninety(void) { return 90; }
#else
int32_t ninety(void);
int32_t hundred(void) { return ninety() + 9; }
#endif
