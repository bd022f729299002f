/* In an overlapping restart the new server's trace begins as FILE.run-N. Once the old server has
 * gone, this gives it FILE too, without waiting for a further start to do so. */
#ifndef LUGE_RUNTIME_FEATURES_UPKEEP_SUCCESSION_H
#define LUGE_RUNTIME_FEATURES_UPKEEP_SUCCESSION_H

/* From a thread of the runtime, now and then. Must be guarded. */
void luge_succession_try(void);

#endif
