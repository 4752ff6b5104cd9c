# Compiles the files of a folder into a target, as the entries of a map from name to text:
#
#   std::map<std::string_view, std::string_view> files = {
#   #include "pages.inc"
#   };
function(tidemark_embed target folder)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    file(READ ${file} text)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  cmake_path(GET folder FILENAME stem)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${stem}.inc CONTENT "@entries@" @ONLY)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()
