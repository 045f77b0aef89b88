//! The functions that `opt` may call although the code does not, as when it turns `printf` into `puts`.
//! LLVM's `BuildLibCalls.h` and `SimplifyLibCalls.cpp` have them.

#[rustfmt::skip]
const OF_C: [&str; 44] = [
    "bcmp", "calloc", "fiprintf", "fputc", "fputs", "fwrite", "iprintf", "malloc", "memccpy", "memchr", "memcmp",
    "memcpy", "memmove", "mempcpy", "memrchr", "memset", "memset_pattern16", "putchar", "puts", "siprintf",
    "snprintf", "sprintf", "stpcpy", "stpncpy", "strcat", "strchr", "strcpy", "strdup", "strlcat", "strlcpy",
    "strlen", "strncat", "strncmp", "strncpy", "vsnprintf", "vsprintf", "wcslen", "__memcpy_chk", "__small_fprintf",
    "__small_printf", "__small_sprintf", "__sincospi_stret", "__sincospif_stret", "strrchr",
];

/// Each may have `f` or `l` after it.
#[rustfmt::skip]
const OF_MATHEMATICS: [&str; 28] = [
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "exp", "exp10", "exp2", "expm1",
    "fmax", "fmin", "ldexp", "log", "log10", "log1p", "log2", "logb", "pow", "sin", "sinh", "sqrt", "tan", "tanh",
];

pub(super) fn may_be_called_by_opt(name: &str) -> bool {
    let stem = name.strip_suffix(['f', 'l']).unwrap_or(name);
    OF_C.contains(&name) || OF_MATHEMATICS.contains(&stem)
}
