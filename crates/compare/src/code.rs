//! What a module's code comes to: a digest of what each definition does.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead};

use crate::module::Module;

pub(crate) type Digest = [u8; 32];

#[derive(Debug, Default)]
pub(crate) struct Code {
    pub triple: String,
    pub processors: BTreeSet<String>,
    pub definitions: BTreeMap<String, Definition>,
    /// What belongs to no definition, such as the data layout, by what a message calls it.
    pub settings: BTreeMap<String, BTreeSet<Digest>>,
    pub declarations: BTreeMap<String, Digest>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Definition {
    /// There are several where a link has numbered internal functions of one name. They are sorted.
    pub digests: Vec<Digest>,
    pub without_attributes: Vec<Digest>,
    /// `None` for a variable.
    pub instructions: Option<usize>,
    pub is_internal: bool,
}

impl Code {
    pub fn read(mut text: impl BufRead) -> io::Result<Self> {
        let mut module = Module::default();
        let mut line = Vec::new();
        while text.read_until(b'\n', &mut line)? > 0 {
            module.add(line.trim_ascii_end());
            line.clear();
        }
        Ok(module.finish())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = r#"%struct.S.1 = type { i32 }
@.str.1 = private constant [2 x i8] c"a;"
define i32 @"f\22"(ptr %p) #0 !dbg !3 {
entry:                                            ; preds = %other
  %x = load %struct.S.1, ptr @.str.1, !range !1, !dbg !3
    #dbg_value(i32 %x, !3)
  %y = call i32 @helper.7(), !llvm.loop !2
  br label %entry
}
define internal i32 @helper.7() {
  ret i32 1
}
attributes #0 = { nounwind "target-cpu"="gfx900" }
!1 = !{i32 0, i32 5}
!2 = distinct !{!2, !3}
!3 = !DILocation(line: 1)
"#;

    fn changed(old: &str, new: &str) -> Vec<String> {
        let before = Code::read(MODULE.as_bytes()).unwrap();
        assert!(MODULE.contains(old));
        let mut after = Code::read(MODULE.replace(old, new).as_bytes())
            .unwrap()
            .definitions;
        after.retain(|name, definition| before.definitions.get(name) != Some(definition));
        after.into_keys().collect()
    }

    #[test]
    fn numbers_local_names_and_positions_are_no_change() {
        for (old, new) in [
            ("!1", "!41"),
            ("#0", "#5"),
            ("S.1", "S.2"),
            (".str.1", ".str.9"),
            ("helper.7", "helper"),
            ("%x", "%renamed"),
            ("entry", "start"),
            ("line: 1", "line: 2"),
            (", !dbg !3", ""),
            ("gfx900", "gfx1030"),
            ("!2, !3}", "!2, !3, !3}"),
        ] {
            assert_eq!(changed(old, new), [""; 0], "{old}");
        }
    }

    #[test]
    fn two_variables_are_told_apart_and_the_rest_of_a_module_counts() {
        let module = "@a = internal global i32 0\n@b = internal global i32 0\nmodule asm \"one\"
define ptr @f() {\n  ret ptr @a\n}\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"abi\", i32 500}\n";
        let read = |old: &str, new: &str| Code::read(module.replace(old, new).as_bytes()).unwrap();
        let before = read("?", "");
        assert_ne!(read("ptr @a", "ptr @b").definitions, before.definitions);
        assert_ne!(read("one", "two").settings, before.settings);
        assert_ne!(read("500", "600").settings, before.settings);
        let debugging = "!{!0, !0, !1}\n!1 = !{i32 7, !\"Dwarf Version\", i32 5}";
        assert_eq!(read("!{!0}", debugging).settings, before.settings);
    }

    #[test]
    fn what_a_reference_stands_for_is_a_change() {
        for (old, new) in [
            ("i32 5", "i32 6"),
            ("nounwind", "cold"),
            ("{ i32 }", "{ i8 }"),
            ("a;", "a:"),
        ] {
            assert_eq!(changed(old, new), ["f\""], "{old}");
        }
        assert_eq!(changed("ret i32 1", "ret i32 2"), ["helper"]);
        let code = Code::read(MODULE.as_bytes()).unwrap();
        assert_eq!(code.definitions["f\""].instructions, Some(3));
    }
}
