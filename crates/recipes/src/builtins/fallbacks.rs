//! Which other GPUs a module serves than the one that it is named for.

/// No number of a device is higher.
const LAST_DEVICE: u32 = 9999;

/// A name such as `gfx90a:xnack+`. The module serves that processor in any mode that has its features.
pub(super) struct AmdName<'a> {
    pub processor: &'a str,
    /// Each has its colon and its sign.
    pub features: Vec<&'a str>,
    /// The triple and the values of a matrix, each after a dash.
    pub rest: &'a str,
}

/// A name such as `sm_80`. The driver compiles PTX for any later device too.
pub(super) struct NvptxName<'a> {
    /// The numbers of the devices that it serves.
    pub first: u32,
    pub last: u32,
    /// As for AMD.
    pub rest: &'a str,
}

impl<'a> AmdName<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        if !name.starts_with("gfx") {
            return None;
        }
        // A processor may have dashes itself, as `gfx9-generic` does.
        let generic = name.find("-generic").map(|start| start + "-generic".len());
        let (processor, mut rest) =
            name.split_at(generic.or(name.find([':', '-'])).unwrap_or(name.len()));
        let mut features = Vec::new();
        while rest.starts_with(':') {
            let (feature, after) = rest.split_at(rest.find(['+', '-'])? + 1);
            features.push(feature);
            rest = after;
        }
        Some(Self {
            processor,
            features,
            rest,
        })
    }
}

impl<'a> NvptxName<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let name = name.strip_prefix("sm_")?;
        let rest = name.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let first: u32 = name[..name.len() - rest.len()].parse().ok()?;
        // `a` is for that device alone, and `f` for the later ones of its family too.
        let (last, rest) = match rest.split_at_checked(1) {
            Some(("a", rest)) => (first, rest),
            Some(("f", rest)) => ((first - first % 10).saturating_add(9), rest),
            _ => (LAST_DEVICE, rest),
        };
        Some(Self { first, last, rest })
    }
}
