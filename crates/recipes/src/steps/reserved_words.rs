//! The names that generated code cannot give to a symbol.

/// The keywords of every version of C, and what an index uses of C's library.
const OF_C: &str = "auto break case char const continue default do double else enum extern float \
    for goto if inline int long register restrict return short signed sizeof static struct switch \
    typedef union unsigned void volatile while _Alignas _Alignof _Atomic _Bool _Complex _Generic \
    _Noreturn _Static_assert _Thread_local NULL";

/// C++ takes these too, and so do some versions of C and some of its programs.
const OF_CXX: &str = "alignas alignof and and_eq asm bitand bitor bool catch char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const_cast consteval constexpr \
    constinit decltype delete dynamic_cast explicit export false friend mutable namespace new \
    noexcept not not_eq nullptr operator or or_eq private protected public reinterpret_cast \
    requires static_assert static_cast template this thread_local throw true try typeid typename \
    typeof typeof_unqual using virtual wchar_t xor xor_eq size_t strcmp main linux unix";

const OF_RUST: &str = "_ Self abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield None Some";

#[derive(Clone, Copy)]
pub(super) enum Language {
    C,
    Cxx,
    Rust,
}

pub(super) fn is_keyword(name: &str, language: Language) -> bool {
    let lists: &[&str] = match language {
        Language::C => &[OF_C],
        Language::Cxx => &[OF_C, OF_CXX],
        Language::Rust => &[OF_RUST],
    };
    let mut keywords = lists.iter().flat_map(|list| list.split_ascii_whitespace());
    keywords.any(|keyword| keyword == name)
}
