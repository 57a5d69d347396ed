// Opens every file that is compiled in MSVC's dialect. Microsoft's headers cannot be had, so MinGW's
// stand in for them. They are read first, as GNU code; all that follows sees _MSC_VER and no __GNUC__.
#pragma once

#pragma push_macro("_MSC_VER")
#undef _MSC_VER
#define __MINGW32__ 1
#define __MINGW64__ 1
#define __STRICT_ANSI__ 1
#define __declspec __declspec

#include <bits/stdc++.h>
#include <malloc.h>
#include <math.h>
#include <omp.h>
#include <x86intrin.h>

#pragma pop_macro("_MSC_VER")
#undef __GNUC__
#undef __GNUC_MINOR__
#undef __GNUG__
#undef __MINGW32__
#undef __MINGW64__

// clang's <intrin.h> clashes with MinGW's headers. These are what PyTorch takes from it.
#define __INTRIN_H
extern "C" {
unsigned char _BitScanForward(unsigned long*, unsigned long);
unsigned char _BitScanForward64(unsigned long*, unsigned long long);
unsigned char _BitScanReverse(unsigned long*, unsigned long);
unsigned char _BitScanReverse64(unsigned long*, unsigned long long);
}
