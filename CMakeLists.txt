# For projects that vendor ppfile with add_subdirectory or FetchContent. Cargo does the building, in the build tree.
# scripts/package/ppfile-targets.cmake lists the targets, and docs/build-systems.md has examples.
cmake_minimum_required(VERSION 3.16)
project(ppfile LANGUAGES C)

set(PPFILE_FEATURES full CACHE STRING "What the libraries hold, with commas between; see docs/building.md")
set(PPFILE_PROFILE release CACHE STRING "release, or quick for a faster build of slower libraries")
set(PPFILE_RUST_TARGET "" CACHE STRING "The Rust target, when cross-compiling")
set(PPFILE_CARGO_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo works; build trees can share it")

find_program(PPFILE_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin")
find_program(PPFILE_SHELL sh)
if(NOT PPFILE_CARGO OR NOT PPFILE_SHELL OR MSVC)
  message(FATAL_ERROR "Building ppfile needs cargo, sh, and GCC or Clang. With MSVC, use find_package and a MinGW build.")
endif()
if(CMAKE_CROSSCOMPILING AND NOT PPFILE_RUST_TARGET)
  message(FATAL_ERROR "To cross-compile ppfile, set PPFILE_RUST_TARGET to a Rust target such as x86_64-pc-windows-gnu.")
endif()

set(out "${CMAKE_CURRENT_BINARY_DIR}/out")
set(environment "CARGO=${PPFILE_CARGO}" "CARGO_TARGET_DIR=${PPFILE_CARGO_DIR}" "OUT=${out}"
  "FEATURES=${PPFILE_FEATURES}" "PROFILE=${PPFILE_PROFILE}")
set(target_environment "TARGET=${PPFILE_RUST_TARGET}")
if(PPFILE_RUST_TARGET)
  string(REGEX REPLACE "nm(\\.exe)?$" "" tool_prefix "${CMAKE_NM}")
  string(MAKE_C_IDENTIFIER "${PPFILE_RUST_TARGET}" target_name)
  string(TOUPPER "${target_name}" target_name)
  list(APPEND target_environment "CROSS=${tool_prefix}" "CC=${CMAKE_C_COMPILER}" "HOST_CC=cc"
    "CARGO_TARGET_${target_name}_LINKER=${CMAKE_C_COMPILER}")
endif()
set(run_for_target "${CMAKE_COMMAND}" -E env ${environment} ${target_environment} "${PPFILE_SHELL}")
set(run_for_host "${CMAKE_COMMAND}" -E env ${environment} "TARGET=" "${PPFILE_SHELL}")

foreach(name shared_name private_libs)
  execute_process(COMMAND ${run_for_target} "${PROJECT_SOURCE_DIR}/scripts/platform-value" ${name} OUTPUT_VARIABLE ${name})
endforeach()
separate_arguments(private_libs)

include(scripts/package/ppfile-targets.cmake)
_ppfile_add_targets(GLOBAL INCLUDE_DIR "${PROJECT_SOURCE_DIR}/include" LIB_DIR "${out}" BIN_DIR "${out}"
  SHARED_NAME "${shared_name}" PRIVATE_LIBS ${private_libs})

# Both targets run at each build, and leave their files untouched when Cargo finds nothing to do.
set(libraries "${out}/${shared_name}" "${out}/libppfile.a")
if(WIN32)
  list(APPEND libraries "${out}/libppfile.dll.a")
endif()
add_custom_target(ppfile_libraries ALL
  COMMAND ${run_for_target} "${PROJECT_SOURCE_DIR}/scripts/build" libraries
  BYPRODUCTS ${libraries} USES_TERMINAL VERBATIM)
add_dependencies(ppfile::ppfile ppfile_libraries)
add_dependencies(ppfile::static ppfile_libraries)

# ppak packs assets during the build, so it is built for this machine, and only if something uses it.
set(ppak "${out}/ppak")
if(CMAKE_HOST_WIN32)
  set(ppak "${out}/ppak.exe")
endif()
set_target_properties(ppfile::ppak PROPERTIES IMPORTED_LOCATION "${ppak}")
add_custom_target(ppfile_tool
  COMMAND ${run_for_host} "${PROJECT_SOURCE_DIR}/scripts/build" tool
  BYPRODUCTS "${ppak}" USES_TERMINAL VERBATIM)
add_dependencies(ppfile::ppak ppfile_tool)
