# find_package(shumai) gives shumai::shumai, the markers' header, and shumai::exec, the program.
get_filename_component(_shumai_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_shumai_prefix "${_shumai_prefix}/../../.." ABSOLUTE)

if(NOT TARGET shumai::shumai)
  add_library(shumai::shumai INTERFACE IMPORTED)
  set_target_properties(shumai::shumai PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_shumai_prefix}/include")
  add_executable(shumai::exec IMPORTED)
  set_target_properties(shumai::exec PROPERTIES
    IMPORTED_LOCATION "${_shumai_prefix}/bin/shumai-exec")
endif()

unset(_shumai_prefix)
