/* The data that maps.h declares. */
#include "lib/maps.h"

/* The kernel offers LSM hooks and the tracing helpers only to programs with a GPL licence. */
char program_license[] SEC("license") = "GPL";

const volatile bool can_write;
const __u8 zeroes[EF_ZEROES_SIZE];

#ifdef EF_BUILD_VARIANT
/* Makes this another build, for the tests of upgrading. */
const volatile int build_variant = EF_BUILD_VARIANT;
#endif
