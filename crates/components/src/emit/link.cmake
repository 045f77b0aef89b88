# Made by llvm-components. It needs CMake 3.20.
#
# llvm_components_link(TARGET [PRIVATE|PUBLIC|INTERFACE] COMPONENTS name...
#   [OPTIONAL name...] [FOR kind] [LINK static|shared] [LLVM which] [ARGUMENTS flag...] [PROGRAM path])
#
# This links TARGET to some components, and gives it their compile flags. It sets LLVM's version, the
# paths of its tools, and LLVM_DIR and its like, so that a later find_package finds the same LLVM.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

function(llvm_components_link target)
  cmake_parse_arguments(PARSE_ARGV 1 arg
    "PRIVATE;PUBLIC;INTERFACE" "FOR;LINK;LLVM;PROGRAM" "COMPONENTS;OPTIONAL;ARGUMENTS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "llvm_components_link does not know `${arg_UNPARSED_ARGUMENTS}`; "
      "put COMPONENTS before the names of components")
  endif()
  if(NOT DEFINED arg_COMPONENTS AND NOT arg_FOR STREQUAL "plugin")
    message(FATAL_ERROR "llvm_components_link(${target}) needs COMPONENTS")
  endif()
  if(NOT DEFINED arg_PROGRAM)
    find_program(LLVM_COMPONENTS_EXECUTABLE llvm-components REQUIRED)
    set(arg_PROGRAM "${LLVM_COMPONENTS_EXECUTABLE}")
  endif()
  # After find_package(LLVM) or an earlier call, it is that LLVM.
  if(NOT DEFINED arg_LLVM AND LLVM_DIR)
    set(arg_LLVM "${LLVM_DIR}")
  endif()

  # Each call gets a target of its own, since a target may be linked in several steps.
  get_property(number GLOBAL PROPERTY llvm_components_link_calls)
  math(EXPR number "0${number} + 1")
  set_property(GLOBAL PROPERTY llvm_components_link_calls ${number})
  set(imported llvm-components-${number})

  set(flags --name=${imported} ${arg_ARGUMENTS})
  if(DEFINED arg_LLVM)
    list(APPEND flags "--llvm=${arg_LLVM}")
  endif()
  if(DEFINED arg_FOR)
    list(APPEND flags "--for=${arg_FOR}")
  endif()
  if(DEFINED arg_LINK)
    string(TOLOWER "${arg_LINK}" mode)
    list(APPEND flags "--link-${mode}")
  endif()
  list(TRANSFORM arg_OPTIONAL PREPEND "--optional=")
  execute_process(COMMAND "${arg_PROGRAM}" cmake --variables ${flags} ${arg_OPTIONAL} ${arg_COMPONENTS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    RESULT_VARIABLE status OUTPUT_VARIABLE code ERROR_VARIABLE notes ERROR_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${arg_PROGRAM} cannot link ${target} (${status}):\n ${notes}")
  endif()
  if(notes)
    message(STATUS "${target}: ${notes}")
  endif()
  cmake_language(EVAL CODE "${code}")

  get_target_property(type ${target} TYPE)
  set(scope PRIVATE)
  if(arg_INTERFACE OR type STREQUAL "INTERFACE_LIBRARY")
    set(scope INTERFACE)
  elseif(arg_PUBLIC)
    set(scope PUBLIC)
  endif()
  target_link_libraries(${target} ${scope} ${imported})
  # The target exists already, so the variable that the code sets comes too late for it.
  if(DEFINED CMAKE_MSVC_RUNTIME_LIBRARY AND NOT type STREQUAL "INTERFACE_LIBRARY")
    set_property(TARGET ${target} PROPERTY MSVC_RUNTIME_LIBRARY "${CMAKE_MSVC_RUNTIME_LIBRARY}")
  endif()

  foreach(name IN LISTS llvm_components_variables)
    set(${name} "${${name}}" PARENT_SCOPE)
  endforeach()
  if(llvm_components_prefix AND NOT llvm_components_prefix IN_LIST CMAKE_PREFIX_PATH)
    set(CMAKE_PREFIX_PATH ${CMAKE_PREFIX_PATH} "${llvm_components_prefix}" PARENT_SCOPE)
  endif()

  # CMake configures again when a pin comes, goes or changes, and when the LLVM is upgraded.
  set(folder "${CMAKE_CURRENT_SOURCE_DIR}")
  set(below "")
  set(pin "")
  while(NOT pin AND NOT folder STREQUAL below)
    string(REGEX REPLACE "([][*?])" "[\\1]" pattern "${folder}")
    file(GLOB pin CONFIGURE_DEPENDS "${pattern}/llvm-toolchain.toml")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pin})
    set(below "${folder}")
    cmake_path(GET folder PARENT_PATH folder)
  endwhile()
  if(EXISTS "${LLVM_DIR}/LLVMConfig.cmake")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${LLVM_DIR}/LLVMConfig.cmake")
  endif()
endfunction()

cmake_policy(POP)
