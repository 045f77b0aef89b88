//! `needs` beside one lld link of the same program.

use llvm_components_tests::{PROGRAMS, Real, median_times, peak_memory_kib, scratch};

fn main() {
    let (llvm, (_folder, folder)) = (Real::newest(), scratch());
    for program in PROGRAMS {
        let object = llvm.compile(program.file, "", &folder);
        let mut needs = llvm.command("needs");
        needs.arg(&object);
        let memory = peak_memory_kib(&needs) as f64 / 1024.0;
        let times = median_times(
            &mut [needs, llvm.link("lld", &object, program.components)],
            15,
        );
        let ratio = times[0].as_secs_f64() / times[1].as_secs_f64();
        println!(
            "{:24}needs {:7.1?}  lld {:8.1?}  {ratio:.2}  {memory:5.1} MiB",
            program.file, times[0], times[1]
        );
    }
}
