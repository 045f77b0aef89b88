fn main() {
    let linked = llvm_components_build::link().unwrap();
    llvm_components_build::Runtime::new("runtime/llvm-components.toml")
        .build(&linked.llvm)
        .unwrap();
}
