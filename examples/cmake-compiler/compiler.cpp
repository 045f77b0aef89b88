// Prints a GPU's assembly for the kernel `out[thread] = scale(thread)`. Both of those functions
// come from the runtime that is embedded in this program.

#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <runtime.h>

#include <cstdlib>
#include <iostream>
#include <string>

namespace {

[[noreturn]] void fail(const std::string &problem) {
  std::cerr << "error: " << problem << "\n";
  std::exit(1);
}

LLVMModuleRef load_runtime(LLVMContextRef context, const std::string &device) {
  size_t length = 0;
  const unsigned char *bytes = runtime_for(device.c_str(), &length);
  if (!bytes) {
    fail("there is no runtime for " + device + "; try gfx90a or sm_75");
  }
  const char *start = reinterpret_cast<const char *>(bytes);
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(start, length, "runtime", false);
  LLVMModuleRef module = nullptr;
  if (LLVMParseBitcodeInContext2(context, buffer, &module)) {
    fail("this LLVM cannot read the runtime");
  }
  return module;
}

LLVMValueRef call(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef *argument) {
  unsigned count = argument ? 1 : 0;
  return LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, argument, count, "");
}

void add_kernel(LLVMContextRef context, LLVMModuleRef module, bool is_amd) {
  LLVMTypeRef global_pointer = LLVMPointerTypeInContext(context, 1);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), &global_pointer, 1, false);
  LLVMValueRef kernel = LLVMAddFunction(module, "kernel", type);
  LLVMSetFunctionCallConv(kernel, is_amd ? LLVMAMDGPUKERNELCallConv : LLVMPTXKernelCallConv);

  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, kernel, ""));
  LLVMValueRef thread = call(builder, LLVMGetNamedFunction(module, "rt_thread_id"), nullptr);
  LLVMValueRef value = call(builder, LLVMGetNamedFunction(module, "rt_scale"), &thread);
  LLVMValueRef out = LLVMGetParam(kernel, 0);
  LLVMBuildStore(builder, value, LLVMBuildGEP2(builder, LLVMTypeOf(value), out, &thread, 1, ""));
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
}

LLVMTargetMachineRef machine_for(const char *triple, const std::string &device) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  LLVMTargetRef target = nullptr;
  char *problem = nullptr;
  if (LLVMGetTargetFromTriple(triple, &target, &problem)) {
    fail(problem);
  }
  return LLVMCreateTargetMachine(target, triple, device.c_str(), "", LLVMCodeGenLevelDefault,
                                 LLVMRelocPIC, LLVMCodeModelDefault);
}

} // namespace

int main(int count, char **arguments) {
  if (count != 2) {
    fail("name a device, such as gfx90a or sm_75");
  }
  const std::string device = arguments[1];
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = load_runtime(context, device);
  const std::string triple = LLVMGetTarget(module);
  add_kernel(context, module, triple.rfind("amdgcn", 0) == 0);

  LLVMTargetMachineRef machine = machine_for(triple.c_str(), device);
  if (LLVMErrorRef error = LLVMRunPasses(module, "default<O2>", machine, LLVMCreatePassBuilderOptions())) {
    fail(LLVMGetErrorMessage(error));
  }
  char *problem = nullptr;
  LLVMMemoryBufferRef assembly = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, &problem, &assembly)) {
    fail(problem);
  }
  std::cout.write(LLVMGetBufferStart(assembly), LLVMGetBufferSize(assembly));
}
