# Defines ppfile::ppfile (shared) and ppfile::static. The installer sets the variables that this starts from.
get_filename_component(_ppfile_lib "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)

if(NOT TARGET ppfile::ppfile)
  add_library(ppfile::ppfile SHARED IMPORTED)
  if(WIN32)
    set_target_properties(ppfile::ppfile PROPERTIES
      IMPORTED_LOCATION "${_ppfile_prefix}/bin/${_ppfile_shared}"
      IMPORTED_IMPLIB "${_ppfile_lib}/libppfile.dll.a")
  else()
    set_target_properties(ppfile::ppfile PROPERTIES IMPORTED_LOCATION "${_ppfile_lib}/${_ppfile_shared}")
  endif()

  add_library(ppfile::static STATIC IMPORTED)
  set_target_properties(ppfile::static PROPERTIES
    IMPORTED_LOCATION "${_ppfile_lib}/libppfile.a"
    INTERFACE_LINK_LIBRARIES "${_ppfile_private}")

  set_target_properties(ppfile::ppfile ppfile::static PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_ppfile_prefix}/include")
endif()

unset(_ppfile_prefix)
unset(_ppfile_lib)
unset(_ppfile_shared)
unset(_ppfile_private)
