//! Links one program with an embedded runtime twice: to run it in the JIT, and to print it as PTX.

mod llvm;

include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

/// `out[thread] = scale(value + thread)`
fn program(convention: &str) -> String {
    format!(
        "declare i32 @rt_scale(i32)
        declare i32 @rt_thread_id()
        define {convention} void @kernel(ptr %out, i32 %value) {{
          %thread = call i32 @rt_thread_id()
          %sum = add i32 %value, %thread
          %scaled = call i32 @rt_scale(i32 %sum)
          %slot = getelementptr i32, ptr %out, i32 %thread
          store i32 %scaled, ptr %slot
          ret void
        }}"
    )
}

fn main() {
    llvm::initialize();
    let runtime = |name: &str| runtime_for(name).expect("the recipe builds it");
    let mut result = 0;
    llvm::Module::link(&program(""), runtime("host")).jit(c"kernel")(&mut result, 7);
    println!("// On the host, kernel(7) gives {result}.");
    print!(
        "{}",
        llvm::Module::link(&program("ptx_kernel"), runtime("sm_80")).assembly(c"sm_80")
    );
}
