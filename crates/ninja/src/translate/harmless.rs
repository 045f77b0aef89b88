//! The arguments of compilers and of LLVM's tools that are known to be *harmless*: they make the
//! tool read no file that its depfile leaves out, and write none but its output.
//!
//! These lists only ever allow. An argument that is missing from them costs an early stop, and a
//! wrong entry costs a stale build. So a start of a flag is listed only if nothing that begins so,
//! in GCC or in clang, names a file.

/// How one kind of tool spells its harmless flags.
pub(super) struct Harmless {
    /// Whole arguments, between spaces.
    exact: &'static str,
    /// Starts of arguments, between spaces.
    starts: &'static str,
    /// Flags whose value is the next argument, between spaces.
    with_value: &'static str,
}

/// What an argument is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verdict {
    Harmless,
    /// It is harmless, and so is the argument after it.
    TakesValue,
    Unknown,
}

const COMPILER: Harmless = Harmless {
    exact: "-ansi -emit-llvm -pedantic -pedantic-errors -pipe -pthread -w -P -C -MP -undef \
            -nostdinc -nostdinc++ -nostdlibinc -nobuiltininc -nostdlib -nogpulib -nogpuinc \
            -nocudalib -nocudainc -no-canonical-prefixes -Qunused-arguments -trigraphs \
            -g -g0 -g1 -g2 -g3 -ggdb -ggdb0 -ggdb1 -ggdb2 -ggdb3 -glldb -gmlt -gline-tables-only \
            -gline-directives-only -gcolumn-info -gcodeview -gz -m16 -m32 -m64 -mx32",
    starts: "-D -U -I -O -std= -stdlib= -cl- -isystem -iquote -idirafter -isysroot --sysroot= \
             --target= --embed-dir= --include-directory= --cuda-feature= -gdwarf -gno- -gz= \
             -march= -mcpu= -mtune= -mabi= -mfpu= -mfloat-abi= -mfpmath= -mcmodel= \
             -mcode-object-version= -mmacos -miphoneos-version-min= -mbranch-protection= -mno- \
             -msse -mssse -mavx -mfma -mf16c -mbmi -maes -mpclmul -mpopcnt -mlzcnt -mmmx -mcx16 \
             -mcrc32 -msha -mthumb -marm -msoft-float -mhard-float -mred-zone -mwavefrontsize \
             -momit-leaf-frame-pointer -mprefer-vector-width= -msimd128 -mbulk-memory -matomics",
    with_value: "-D -U -I -isystem -iquote -idirafter -isysroot --sysroot --include-directory \
                 -target -MT -MQ",
};

/// What may follow `-f` or `-fno-`, up to any `=`.
const FEATURES: &str = "PIC PIE pic pie align-functions align-loops ansi-escape-codes approx-func \
    asynchronous-unwind-tables autolink blocks bracket-depth builtin cf-protection char8_t \
    color-diagnostics common constexpr-depth constexpr-steps convergent-functions coroutines \
    cxx-exceptions data-sections debug-compilation-dir debug-prefix-map \
    debug-types-section declare-opencl-builtins declspec delete-null-pointer-checks \
    denormal-fp-math diagnostics-color diagnostics-show-option discard-value-names error-limit \
    exceptions fast-math fat-lto-objects file-compilation-dir file-prefix-map finite-math-only \
    fp-contract fp-model freestanding function-sections gnu89-inline hosted ident \
    include-default-header inline inline-functions inline-hint-functions jump-tables \
    lax-vector-conversions lifetime-dse limit-debug-info lto macro-prefix-map math-errno \
    max-errors merge-all-constants message-length ms-compatibility ms-extensions \
    omit-frame-pointer openmp openmp-cuda-mode openmp-simd operator-names \
    optimize-sibling-calls permissive plt rounding-math rtti semantic-interposition short-enums \
    short-wchar signed-char signed-zeros sized-deallocation slp-vectorize stack-clash-protection \
    stack-protector stack-protector-all stack-protector-strong standalone-debug strict-aliasing \
    strict-enums strict-overflow template-backtrace-limit template-depth threadsafe-statics \
    tls-model trapping-math trapv tree-vectorize trivial-auto-var-init unroll-loops \
    unsafe-math-optimizations unsigned-char unwind-tables use-cxa-atexit vectorize visibility \
    visibility-inlines-hidden wrapv";

/// LLVM's tools take one dash or two. These are written with one.
const LLVM_TOOL: Harmless = Harmless {
    exact: "-O0 -O1 -O2 -O3 -Os -Oz -S -f -internalize -only-needed -override -strip-debug \
            -suppress-warnings -disable-verify -verify-each -preserve-bc-uselistorder \
            -preserve-ll-uselistorder -function-sections -data-sections \
            -disable-loop-unrolling -disable-simplify-libcalls -openmp-opt-disable",
    starts: "-O= -mtriple= -march= -mcpu= -mattr= -filetype= -relocation-model= -code-model= \
             -float-abi= -frame-pointer= -inline-threshold= -internalize-public-api-list= \
             -spirv-max-version= -spirv-ext= -spirv-target-env=",
    with_value: "",
};

/// The passes that `opt -passes=` may name, apart from their parameters in `<>`. Others read
/// profiles and lists, or write graphs.
const PASSES: &str = "default module function cgscc loop loop-mssa adce always-inline dce \
    deadargelim early-cse function-attrs globaldce globalopt gvn inline instcombine instsimplify \
    internalize ipsccp licm loop-unroll mem2reg reassociate sccp simplifycfg sroa strip \
    strip-dead-prototypes verify";

fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

impl Harmless {
    fn verdict(&self, flag: &str) -> Verdict {
        if is_in(self.with_value, flag) {
            return Verdict::TakesValue;
        }
        let mut starts = self.starts.split_ascii_whitespace();
        if starts.any(|start| flag.starts_with(start)) || is_in(self.exact, flag) {
            return Verdict::Harmless;
        }
        Verdict::Unknown
    }
}

/// For a flag of GCC or of clang, or one that follows `-Xclang`.
pub(super) fn of_compiler_flag(flag: &str) -> Verdict {
    let is_harmless = if let Some(feature) = flag.strip_prefix("-f") {
        let feature = feature.strip_prefix("no-").unwrap_or(feature);
        let (name, _) = feature.split_once('=').unwrap_or((feature, ""));
        is_in(FEATURES, name) || flag.starts_with("-fno-builtin-")
    } else if let Some(warning) = flag.strip_prefix("-W") {
        // `-Wa,` and its kin pass any arguments on.
        !warning.contains(',')
    } else {
        return COMPILER.verdict(flag);
    };
    if is_harmless {
        Verdict::Harmless
    } else {
        Verdict::Unknown
    }
}

/// For a flag of `opt`, `llc`, `llvm-link` and their kin.
pub(super) fn of_llvm_flag(flag: &str) -> Verdict {
    let flag = if flag.starts_with("--") {
        &flag[1..]
    } else {
        flag
    };
    let Some(pipeline) = flag.strip_prefix("-passes=") else {
        return LLVM_TOOL.verdict(flag);
    };
    for pass in pipeline.split([',', '(', ')']) {
        let (name, _) = pass.split_once('<').unwrap_or((pass, ""));
        if !name.is_empty() && !is_in(PASSES, name) {
            return Verdict::Unknown;
        }
    }
    Verdict::Harmless
}
