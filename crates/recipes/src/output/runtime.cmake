# Made by llvm-components. It needs CMake 3.20.
#
# llvm_components_add_runtime(NAME RECIPE file-or-name
#   [LLVM which] [TOOLS dir] [SOURCE dir] [OUTPUT_DIRECTORY dir]
#   [TARGETS triple...] [DEVICES device...] [SET option=value...] [ARGUMENTS flag...]
#   [DEPENDS target-or-file...] [PROGRAM path] [COMPONENT name] [NO_INSTALL] [EXCLUDE_FROM_ALL])
#
# NAME is a target that builds the recipe. NAME_FILES lists its finished files, and NAME_DIRECTORY
# is their folder. If the recipe embeds modules as C, NAME::embedded is a library of them and of
# their index, which the header NAME.h declares.

include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

function(llvm_components_add_runtime name)
  cmake_parse_arguments(PARSE_ARGV 1 arg
    "NO_INSTALL;EXCLUDE_FROM_ALL"
    "RECIPE;LLVM;TOOLS;SOURCE;OUTPUT_DIRECTORY;PROGRAM;COMPONENT"
    "TARGETS;DEVICES;SET;ARGUMENTS;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "llvm_components_add_runtime does not know `${arg_UNPARSED_ARGUMENTS}`")
  endif()
  if(NOT DEFINED arg_RECIPE)
    message(FATAL_ERROR "llvm_components_add_runtime(${name}) needs RECIPE")
  endif()
  if(NOT DEFINED arg_PROGRAM)
    find_program(LLVM_COMPONENTS_EXECUTABLE llvm-components REQUIRED)
    set(arg_PROGRAM "${LLVM_COMPONENTS_EXECUTABLE}")
  endif()
  if(NOT DEFINED arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY "${name}.out")
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
    OUTPUT_VARIABLE out)
  # After find_package(LLVM), the runtime is for that LLVM.
  if(NOT DEFINED arg_LLVM AND LLVM_DIR)
    set(arg_LLVM "${LLVM_DIR}")
  endif()

  set(flags "--recipe=${arg_RECIPE}" "--out=${out}" "--prefix=${CMAKE_INSTALL_PREFIX}")
  foreach(key IN ITEMS LLVM TOOLS SOURCE)
    if(DEFINED arg_${key})
      string(TOLOWER "${key}" flag)
      list(APPEND flags "--${flag}=${arg_${key}}")
    endif()
  endforeach()
  list(TRANSFORM arg_TARGETS PREPEND "--target=")
  list(TRANSFORM arg_DEVICES PREPEND "--device=")
  list(TRANSFORM arg_SET PREPEND "--set=")
  list(APPEND flags ${arg_TARGETS} ${arg_DEVICES} ${arg_SET})

  # This sets the variables whose names start with `runtime_`.
  execute_process(COMMAND "${arg_PROGRAM}" cmake-facts ${flags}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    RESULT_VARIABLE status OUTPUT_VARIABLE facts ERROR_VARIABLE problem)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${arg_PROGRAM} cannot plan ${name} (${status}):\n ${problem}")
  endif()
  cmake_language(EVAL CODE "${facts}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${runtime_read})
  # Finished files are named after what these find, so CMake configures again when that changes.
  if(runtime_globs)
    file(GLOB found CONFIGURE_DEPENDS ${runtime_globs})
  endif()
  if(runtime_deep_globs)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${runtime_deep_globs})
  endif()

  # Only the stamp gets a new time in every run, so what uses an unchanged file is not built again.
  set(own "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.runtime")
  set(made ${runtime_outputs} ${runtime_embedded})
  list(REMOVE_DUPLICATES made)
  set(more)
  if(CMAKE_GENERATOR MATCHES "Makefiles")
    if(NOT CMAKE_HOST_WIN32 AND made MATCHES "[^;]*:[^;]*")
      message(FATAL_ERROR "CMake's Makefiles cannot name ${CMAKE_MATCH_0}, since it has a colon. "
        "Write {suffix:identifier} in the recipe's output, or configure with -G Ninja.")
    endif()
    list(APPEND flags --watch-outputs)
    if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.28)
      set(more JOB_SERVER_AWARE TRUE)
    endif()
    # CMake 3 adds each depfile to this file. A source that is gone would stay in it, and so would
    # have every later build run the command.
    list(APPEND more COMMAND "${CMAKE_COMMAND}" -E rm -f
      "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.dir/compiler_depend.internal")
  endif()
  add_custom_command(OUTPUT "${own}/stamp"
    BYPRODUCTS ${made}
    COMMAND "${arg_PROGRAM}" build --quiet ${flags} ${arg_ARGUMENTS}
      "--depfile=${own}/stamp.d" "--stamp=${own}/stamp"
    DEPENDS ${arg_DEPENDS}
    DEPFILE "${own}/stamp.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Building the runtime ${name}"
    ${more} VERBATIM)
  if(arg_EXCLUDE_FROM_ALL)
    add_custom_target(${name} DEPENDS "${own}/stamp")
  else()
    add_custom_target(${name} ALL DEPENDS "${own}/stamp")
  endif()
  set_property(TARGET ${name} APPEND PROPERTY ADDITIONAL_CLEAN_FILES "${out}/obj")

  if(runtime_embedded)
    file(GENERATE OUTPUT "${own}/include/${name}.h" CONTENT "${runtime_header}")
    # The files compile as C and as C++, and a project may have enabled only one of the two.
    get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
    if("C" IN_LIST languages)
      set_source_files_properties(${runtime_embedded} PROPERTIES LANGUAGE C)
    else()
      set_source_files_properties(${runtime_embedded} PROPERTIES LANGUAGE CXX)
    endif()
    add_library(${name}-embedded STATIC EXCLUDE_FROM_ALL ${runtime_embedded})
    add_library(${name}::embedded ALIAS ${name}-embedded)
    add_dependencies(${name}-embedded ${name})
    set_target_properties(${name}-embedded PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_include_directories(${name}-embedded INTERFACE "$<BUILD_INTERFACE:${own}/include>")
  endif()

  if(NOT arg_NO_INSTALL)
    set(component)
    if(DEFINED arg_COMPONENT)
      set(component COMPONENT "${arg_COMPONENT}")
    endif()
    foreach(file folder file_name
        IN ZIP_LISTS runtime_installed runtime_install_folders runtime_install_names)
      install(FILES "${file}" DESTINATION "${folder}" RENAME "${file_name}" ${component})
    endforeach()
  endif()
  set(${name}_FILES "${runtime_outputs}" PARENT_SCOPE)
  set(${name}_DIRECTORY "${out}" PARENT_SCOPE)
endfunction()

cmake_policy(POP)
