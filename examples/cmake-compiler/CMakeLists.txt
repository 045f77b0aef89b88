# A compiler in C++ that links LLVM through llvm-components, and has a runtime for two GPUs inside.
#
#   cmake -S . -B build && cmake --build build && build/compiler gfx90a
cmake_minimum_required(VERSION 3.20)
project(compiler CXX)

find_program(LLVM_COMPONENTS_EXECUTABLE llvm-components REQUIRED)
set(WHICH_LLVM ">=17" CACHE STRING "A prefix or a version of LLVM")

execute_process(COMMAND "${LLVM_COMPONENTS_EXECUTABLE}" cmake-module
  OUTPUT_FILE "${PROJECT_BINARY_DIR}/runtime.cmake" COMMAND_ERROR_IS_FATAL ANY)
execute_process(
  COMMAND "${LLVM_COMPONENTS_EXECUTABLE}" cmake --llvm "${WHICH_LLVM}" --link-shared
    --name LLVM::backends bitreader passes amdgpu nvptx
  OUTPUT_FILE "${PROJECT_BINARY_DIR}/llvm.cmake" COMMAND_ERROR_IS_FATAL ANY)
include("${PROJECT_BINARY_DIR}/runtime.cmake")
include("${PROJECT_BINARY_DIR}/llvm.cmake")

llvm_components_add_runtime(runtime RECIPE runtime/llvm-components.toml LLVM "${WHICH_LLVM}")

add_executable(compiler compiler.cpp)
target_link_libraries(compiler PRIVATE LLVM::backends runtime::embedded)
install(TARGETS compiler)
