fn main() {
    llvm_components_build::link().unwrap();
}
