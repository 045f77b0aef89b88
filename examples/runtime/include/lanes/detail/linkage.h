#pragma once

#if defined(__CUDA__) || defined(__HIP__)
#define LANES_FUNCTION extern "C" __attribute__((device))
#elif defined(__cplusplus)
#define LANES_FUNCTION extern "C"
#else
#define LANES_FUNCTION
#endif
