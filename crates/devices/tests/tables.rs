//! Selections from tables.

use llvm_components_devices::{Device, Table, Target, Variant};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn table() -> Table {
    let tahiti = Device::new("tahiti", ["gfx1030"]);
    let mut nvptx = Target::new("nvptx64-nvidia-cuda", [Device::new("sm_70", [])]);
    nvptx.device_prefix = Some("sm_".into());
    let mut spirv = Target::new("spirv-mesa3d-", []);
    spirv.unavailable = Some("no translator".into());
    let amdgcn =
        ["amdgcn--", "amdgcn-mesa-mesa3d"].map(|triple| Target::new(triple, [tahiti.clone()]));
    Table::new([&amdgcn[..], &[Target::new("clspv--", []), nvptx, spirv]].concat()).unwrap()
}

fn check(targets: &str, devices: &str) -> String {
    match table().select(&[targets], &[devices]) {
        Ok(found) => found
            .variants
            .iter()
            .map(Variant::suffix)
            .chain(found.warnings)
            .collect::<Vec<_>>()
            .join(" "),
        Err(error) => error.to_string(),
    }
}

#[test]
fn selections() {
    assert_eq!(
        check("ALL", ""),
        "tahiti-amdgcn-- tahiti-amdgcn-mesa-mesa3d clspv-- sm_70-nvptx64-nvidia-cuda"
    );
    assert_eq!(
        check("", "gfx1030"),
        "tahiti-amdgcn-- tahiti-amdgcn-mesa-mesa3d"
    );
    assert_eq!(
        check("clspv--;amdgcn--", "Tahiti,gfx1030"),
        "tahiti-amdgcn-- clspv--"
    );
    assert_eq!(check("", "70; SM_70"), "sm_70-nvptx64-nvidia-cuda");
    assert_eq!(
        check("", "90a,sm_90a"),
        "sm_90a-nvptx64-nvidia-cuda `sm_90a` is not a listed device of nvptx64-nvidia-cuda; the compiler may not know it"
    );
    assert_eq!(
        check("", "gfx1031"),
        "`gfx1031` is not a device; did you mean `gfx1030`?\nthe valid ones are: tahiti gfx1030 sm_70"
    );
    assert!(check("amdgcn", "").starts_with("`amdgcn` is not a target; did you mean `amdgcn--`?"));
    assert!(check("clspv--", "tahiti").starts_with("no chosen target has the device"));
    assert!(check("spirv-mesa3d-", "").ends_with("cannot be built: no translator"));
    assert_eq!(
        table().select(&["amdgcn--"], &[]).unwrap().variants[0].parts(),
        ["amdgcn", "", ""]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_table_is_accepted_just_if_each_name_has_one_device_and_then_each_selects_it(
        rows in prop::collection::vec(prop::collection::vec("[a-z]{1,2}", 1..4), 1..6),
    ) {
        let device = |names: &Vec<String>| Device::new(&names[0], names[1..].iter().map(String::as_str));
        let table = Table::new(vec![Target::new("t--", rows.iter().map(device))]);
        let names = rows.concat();
        prop_assert_eq!(table.is_ok(), names.iter().collect::<std::collections::HashSet<_>>().len() == names.len());
        if let Ok(table) = table {
            for (row, name) in rows.iter().flat_map(|row| row.iter().map(move |name| (row, name))) {
                let variants = table.select(&[], &[&name.to_uppercase()]).unwrap().variants;
                prop_assert_eq!(variants.iter().map(Variant::cpu).collect::<Vec<_>>(), [Some(&*row[0])]);
            }
            prop_assert_eq!(table.select(&[], &[&names.join(",")]), table.select(&["all"], &["all"]));
        }
    }
}
