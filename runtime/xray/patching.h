/* Patches or unpatches, as `wanted` says, with the results and messages that LLVM gives. */
#ifndef LUGE_RUNTIME_XRAY_PATCHING_H
#define LUGE_RUNTIME_XRAY_PATCHING_H

#include <luge_xray.h>
#include <stdbool.h>

XRayPatchingStatus luge_xray_patch_all(bool wanted);
XRayPatchingStatus luge_xray_patch_object(int32_t object, bool wanted);
XRayPatchingStatus luge_xray_patch_function(int32_t function, int32_t object, bool wanted);

#endif
