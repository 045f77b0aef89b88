//! Compiles `a * a + b` at run time through LLVM's C API, and calls it.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;

type Handle = *mut c_void;

unsafe extern "C" {
    fn LLVMLinkInMCJIT();
    fn LLVMContextCreate() -> Handle;
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(
        start: *const u8,
        length: usize,
        name: *const c_char,
    ) -> Handle;
    fn LLVMParseIRInContext(
        context: Handle,
        buffer: Handle,
        module: &mut Handle,
        error: &mut *mut c_char,
    ) -> c_int;
    fn LLVMCreateJITCompilerForModule(
        engine: &mut Handle,
        module: Handle,
        level: u32,
        error: &mut *mut c_char,
    ) -> c_int;
    fn LLVMGetFunctionAddress(
        engine: Handle,
        name: *const c_char,
    ) -> Option<extern "C" fn(i64, i64) -> i64>;
}

/// `engine` links the native target, and the build script says which that is.
macro_rules! initialize {
    ($target:literal: $($function:ident)*) => {
        #[cfg(llvm_target = $target)]
        {
            unsafe extern "C" { $(safe fn $function();)* }
            $($function();)*
        }
    };
}

const SOURCE: &str = "
define i64 @square_plus(i64 %a, i64 %b) {
  %square = mul i64 %a, %a
  %sum = add i64 %square, %b
  ret i64 %sum
}";

fn main() {
    initialize!("x86": LLVMInitializeX86TargetInfo LLVMInitializeX86Target LLVMInitializeX86TargetMC
        LLVMInitializeX86AsmPrinter);
    initialize!("aarch64": LLVMInitializeAArch64TargetInfo LLVMInitializeAArch64Target LLVMInitializeAArch64TargetMC
        LLVMInitializeAArch64AsmPrinter);

    let (mut module, mut engine, mut error) = (null_mut(), null_mut(), null_mut());
    // SAFETY: each handle comes from the call before it and lives until the process ends.
    let square_plus = unsafe {
        LLVMLinkInMCJIT();
        let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
            SOURCE.as_ptr(),
            SOURCE.len(),
            c"source".as_ptr(),
        );
        if LLVMParseIRInContext(LLVMContextCreate(), buffer, &mut module, &mut error) != 0
            || LLVMCreateJITCompilerForModule(&mut engine, module, 2, &mut error) != 0
        {
            panic!("{}", CStr::from_ptr(error).to_string_lossy());
        }
        LLVMGetFunctionAddress(engine, c"square_plus".as_ptr()).expect("the module defines it")
    };
    println!("6 * 6 + 6 = {}", square_plus(6, 6));
}
