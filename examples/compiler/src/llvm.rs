//! The few functions of LLVM's C API that the compiler uses. A handle lives until the process ends.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;

type Handle = *mut c_void;
type Message = *mut c_char;
type Text = *const c_char;

unsafe extern "C" {
    safe fn LLVMLinkInMCJIT();
    safe fn LLVMContextCreate() -> Handle;
    safe fn LLVMCreatePassBuilderOptions() -> Handle;
    fn LLVMCreateMemoryBufferWithMemoryRangeCopy(
        start: *const u8,
        length: usize,
        name: Text,
    ) -> Handle;
    fn LLVMParseIRInContext(
        context: Handle,
        buffer: Handle,
        module: &mut Handle,
        error: &mut Message,
    ) -> c_int;
    fn LLVMLinkModules2(destination: Handle, source: Handle) -> c_int;
    fn LLVMGetTarget(module: Handle) -> Text;
    fn LLVMRunPasses(module: Handle, passes: Text, machine: Handle, options: Handle) -> Handle;
    fn LLVMCreateJITCompilerForModule(
        engine: &mut Handle,
        module: Handle,
        level: u32,
        error: &mut Message,
    ) -> c_int;
    fn LLVMGetFunctionAddress(engine: Handle, name: Text) -> Option<extern "C" fn(&mut i32, i32)>;
    fn LLVMGetTargetFromTriple(triple: Text, target: &mut Handle, error: &mut Message) -> c_int;
    fn LLVMCreateTargetMachine(
        target: Handle,
        triple: Text,
        cpu: Text,
        features: Text,
        level: c_int,
        relocation: c_int,
        model: c_int,
    ) -> Handle;
    fn LLVMTargetMachineEmitToMemoryBuffer(
        machine: Handle,
        module: Handle,
        kind: c_int,
        error: &mut Message,
        listing: &mut Handle,
    ) -> c_int;
    fn LLVMGetBufferStart(buffer: Handle) -> Text;
}

macro_rules! initialize {
    ($target:literal: $($function:ident)*) => {
        #[cfg(llvm_target = $target)]
        {
            unsafe extern "C" { $(safe fn $function();)* }
            $($function();)*
        }
    };
}

pub fn initialize() {
    LLVMLinkInMCJIT();
    initialize!("x86": LLVMInitializeX86TargetInfo LLVMInitializeX86Target LLVMInitializeX86TargetMC
        LLVMInitializeX86AsmPrinter);
    initialize!("aarch64": LLVMInitializeAArch64TargetInfo LLVMInitializeAArch64Target LLVMInitializeAArch64TargetMC
        LLVMInitializeAArch64AsmPrinter);
    initialize!("nvptx": LLVMInitializeNVPTXTargetInfo LLVMInitializeNVPTXTarget LLVMInitializeNVPTXTargetMC
        LLVMInitializeNVPTXAsmPrinter);
}

/// Makes a call that gives a handle or a message.
fn checked(call: impl FnOnce(&mut Handle, &mut Message) -> c_int) -> Handle {
    let (mut handle, mut message) = (null_mut(), null_mut());
    // SAFETY: each such function sets the message when it fails.
    assert!(call(&mut handle, &mut message) == 0, "{:?}", unsafe {
        CStr::from_ptr(message)
    });
    handle
}

pub struct Module(Handle);

// SAFETY, throughout: every handle comes from LLVM, and one that a call consumes is not used again.
impl Module {
    /// A program's IR, with what it uses of the runtime's bitcode linked in and inlined.
    pub fn link(program: &str, runtime: &[u8]) -> Self {
        let context = LLVMContextCreate();
        let [program, runtime] = [program.as_bytes(), runtime].map(|bytes| unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                bytes.as_ptr(),
                bytes.len(),
                c"input".as_ptr(),
            );
            checked(|module, error| LLVMParseIRInContext(context, buffer, module, error))
        });
        unsafe {
            assert_eq!(LLVMLinkModules2(program, runtime), 0);
            assert!(
                LLVMRunPasses(
                    program,
                    c"default<O2>".as_ptr(),
                    null_mut(),
                    LLVMCreatePassBuilderOptions()
                )
                .is_null()
            );
        }
        Self(program)
    }

    pub fn jit(self, function: &CStr) -> extern "C" fn(&mut i32, i32) {
        let engine = checked(|engine, error| unsafe {
            LLVMCreateJITCompilerForModule(engine, self.0, 2, error)
        });
        unsafe { LLVMGetFunctionAddress(engine, function.as_ptr()) }
            .expect("the program defines it")
    }

    pub fn assembly(self, cpu: &CStr) -> String {
        unsafe {
            let triple = LLVMGetTarget(self.0);
            let target = checked(|target, error| LLVMGetTargetFromTriple(triple, target, error));
            let machine =
                LLVMCreateTargetMachine(target, triple, cpu.as_ptr(), c"".as_ptr(), 2, 0, 0);
            let listing = checked(|listing, error| {
                LLVMTargetMachineEmitToMemoryBuffer(machine, self.0, 0, error, listing)
            });
            CStr::from_ptr(LLVMGetBufferStart(listing))
                .to_string_lossy()
                .into_owned()
        }
    }
}
