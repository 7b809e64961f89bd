# Defines ppfile's targets, for an installed copy and a vendored one alike:
#
#   ppfile::ppfile        the shared library
#   ppfile::static        the static library
#   ppfile::stdio         the shared library and the drop-in header
#   ppfile::stdio_static  the static library and the drop-in header
#   ppfile::ppak          the tool, for add_custom_command
#
# With the option GLOBAL, directories above the current one see them too.
function(_ppfile_add_targets)
  cmake_parse_arguments(PARSE_ARGV 0 arg "GLOBAL" "INCLUDE_DIR;LIB_DIR;BIN_DIR;SHARED_NAME" "PRIVATE_LIBS")
  set(imported IMPORTED)
  if(arg_GLOBAL)
    list(APPEND imported GLOBAL)
  endif()

  add_library(ppfile::ppfile SHARED ${imported})
  if(WIN32)
    set_target_properties(ppfile::ppfile PROPERTIES
      IMPORTED_LOCATION "${arg_BIN_DIR}/${arg_SHARED_NAME}"
      IMPORTED_IMPLIB "${arg_LIB_DIR}/libppfile.dll.a")
  else()
    set_target_properties(ppfile::ppfile PROPERTIES IMPORTED_LOCATION "${arg_LIB_DIR}/${arg_SHARED_NAME}")
  endif()

  add_library(ppfile::static STATIC ${imported})
  set_target_properties(ppfile::static PROPERTIES
    IMPORTED_LOCATION "${arg_LIB_DIR}/libppfile.a"
    INTERFACE_LINK_LIBRARIES "${arg_PRIVATE_LIBS}")

  set_target_properties(ppfile::ppfile ppfile::static PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${arg_INCLUDE_DIR}")

  # The option is one word, because CMake would drop an "-include" that the project uses too.
  add_library(ppfile::stdio INTERFACE ${imported})
  add_library(ppfile::stdio_static INTERFACE ${imported})
  set_target_properties(ppfile::stdio PROPERTIES INTERFACE_LINK_LIBRARIES ppfile::ppfile)
  set_target_properties(ppfile::stdio_static PROPERTIES INTERFACE_LINK_LIBRARIES ppfile::static)
  set_target_properties(ppfile::stdio ppfile::stdio_static PROPERTIES
    INTERFACE_COMPILE_OPTIONS "$<$<COMPILE_LANGUAGE:C,CXX,OBJC,OBJCXX>:-includeppfile_stdio.h>")

  add_executable(ppfile::ppak ${imported})
  set_target_properties(ppfile::ppak PROPERTIES IMPORTED_LOCATION "${arg_BIN_DIR}/ppak${CMAKE_EXECUTABLE_SUFFIX}")
endfunction()
