# Made by llvm-components. It needs CMake 3.20.
#
# llvm_components_link(TARGET [PRIVATE|PUBLIC|INTERFACE] COMPONENTS name...
#   [OPTIONAL name...] [FOR kind] [LINK static|shared] [LLVM which] [ARGUMENTS flag...] [PROGRAM path])
#
# This links TARGET to some components, and gives it their compile flags. It sets LLVM's version, the
# paths of its tools, and LLVM_DIR and its like, so that a later find_package finds the same LLVM.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# The nearest pin, or an empty text. CMake configures again when a pin comes, goes or changes.
function(_llvm_components_find_pin result)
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
  set(${result} "${pin}" PARENT_SCOPE)
endfunction()

function(_llvm_components_warn_unless_pinned program pin)
  execute_process(COMMAND "${program}" cmake --variables core
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" OUTPUT_VARIABLE code ERROR_QUIET)
  string(FIND "${code}" "${LLVM_DIR}\"" position)
  if(position EQUAL -1)
    message(WARNING "LLVM_DIR is ${LLVM_DIR}, which is not what ${pin} pins. "
      "Call llvm_components_link before find_package(LLVM), and configure with -ULLVM_DIR.")
  endif()
endfunction()

# A toolchain has zlib's headers beside LLVM's. If CMake's cache kept that folder for zlib after the
# toolchain has changed, the old LLVM's headers would hide the new one's.
function(_llvm_components_forget_former_prefix prefix)
  set(former "$CACHE{_LLVM_COMPONENTS_PREFIX}")
  set(_LLVM_COMPONENTS_PREFIX "${prefix}" CACHE INTERNAL "")
  if(former STREQUAL "" OR former STREQUAL prefix)
    return()
  endif()
  set(forgotten "")
  get_cmake_property(names CACHE_VARIABLES)
  foreach(name IN LISTS names)
    string(FIND "$CACHE{${name}}" "${former}/" position)
    if(position EQUAL 0 AND NOT name MATCHES "^CMAKE_")
      unset("${name}" CACHE)
      list(APPEND forgotten "${name}")
    endif()
  endforeach()
  get_property(found GLOBAL PROPERTY PACKAGES_FOUND)
  if(forgotten AND found)
    message(FATAL_ERROR "The LLVM is no longer ${former}, "
      "but find_package may have used that already. Run CMake once more.")
  endif()
endfunction()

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

  # Each call gets a target of its own, since a target may be linked in several steps.
  get_property(number GLOBAL PROPERTY llvm_components_link_calls)
  math(EXPR number "0${number} + 1")
  set_property(GLOBAL PROPERTY llvm_components_link_calls ${number})
  set(imported llvm-components-${number})

  # After find_package(LLVM) or an earlier call, it is that LLVM.
  _llvm_components_find_pin(pin)
  if(NOT DEFINED arg_LLVM AND LLVM_DIR)
    set(arg_LLVM "${LLVM_DIR}")
    if(pin AND number EQUAL 1)
      _llvm_components_warn_unless_pinned("${arg_PROGRAM}" "${pin}")
    endif()
  endif()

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
  if(number EQUAL 1)
    _llvm_components_forget_former_prefix("${llvm_components_prefix}")
  endif()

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

  # CMake configures again when the LLVM is upgraded.
  if(EXISTS "${LLVM_DIR}/LLVMConfig.cmake")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${LLVM_DIR}/LLVMConfig.cmake")
  endif()
endfunction()

cmake_policy(POP)
