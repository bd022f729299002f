/* The bits of luge_vector_features, by number. Assembly includes this too. */
#ifndef LUGE_RUNTIME_PORT_ARM64_VECTOR_FEATURES_H
#define LUGE_RUNTIME_PORT_ARM64_VECTOR_FEATURES_H

#define LUGE_HAS_SVE 0 /* outside streaming mode */
#define LUGE_HAS_SME 1
#define LUGE_HAS_SME2 2 /* which adds the register ZT0 */
#define LUGE_HAS_FA64 3 /* streaming mode has every instruction, and the first-fault register */

#endif
