// Compiles a function at run time and calls it. That function calls back into this program.
// It prints the result, and then the file that LLVM's code was loaded from.
#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Orc.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm/ADT/Twine.h>
#include <llvm/Config/llvm-config.h>

#include <cstdio>
#include <cstdlib>
#ifndef _WIN32
#include <dlfcn.h>
#endif

extern "C" __attribute__((visibility("default"), used)) int trial_twice(int number) {
  return 2 * number;
}

static void check(LLVMErrorRef error) {
  if (error) {
    std::fprintf(stderr, "%s\n", LLVMGetErrorMessage(error));
    std::exit(1);
  }
}

static LLVMModuleRef make_module(LLVMContextRef context) {
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("trial", context);
  LLVMTypeRef integer = LLVMInt32TypeInContext(context);
  LLVMTypeRef unary = LLVMFunctionType(integer, &integer, 1, false);
  LLVMValueRef twice = LLVMAddFunction(module, "trial_twice", unary);
  LLVMValueRef answer = LLVMAddFunction(module, "answer", unary);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, answer, ""));
  LLVMValueRef next = LLVMBuildAdd(builder, LLVMGetParam(answer, 0), LLVMConstInt(integer, 1, false), "");
  LLVMBuildRet(builder, LLVMBuildCall2(builder, unary, twice, &next, 1, ""));
  LLVMDisposeBuilder(builder);
  return module;
}

int main() {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
#if LLVM_VERSION_MAJOR >= 21
  LLVMContextRef context = LLVMContextCreate();
  LLVMOrcThreadSafeContextRef shared = LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context);
#else
  LLVMOrcThreadSafeContextRef shared = LLVMOrcCreateNewThreadSafeContext();
  LLVMContextRef context = LLVMOrcThreadSafeContextGetContext(shared);
#endif

  LLVMOrcLLJITRef jit;
  check(LLVMOrcCreateLLJIT(&jit, nullptr));
  LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit);
  LLVMOrcDefinitionGeneratorRef process;
  char prefix = LLVMOrcLLJITGetGlobalPrefix(jit);
  check(LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(&process, prefix, nullptr, nullptr));
  LLVMOrcJITDylibAddGenerator(library, process);
  LLVMOrcThreadSafeModuleRef module = LLVMOrcCreateNewThreadSafeModule(make_module(context), shared);
  check(LLVMOrcLLJITAddLLVMIRModule(jit, library, module));
  LLVMOrcJITTargetAddress address;
  check(LLVMOrcLLJITLookup(jit, &address, "answer"));
  int result = reinterpret_cast<int (*)(int)>(address)(20);

  // A string that LLVM made shows that both sides have the same C++ library.
  std::printf("%s\n", llvm::Twine(result).str().c_str());
#ifndef _WIN32
  // A name is data, so it lies in the library even where the program has a stub for each function.
  Dl_info place;
  if (dladdr(LLVMGetTargetName(LLVMGetFirstTarget()), &place)) {
    std::printf("%s\n", place.dli_fname);
  }
#endif
  check(LLVMOrcDisposeLLJIT(jit));
}
