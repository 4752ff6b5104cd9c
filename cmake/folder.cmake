# Makes a code folder a library, linked to the remaining arguments.
#
# Its include path holds a link to that folder alone, so it sees only the folders that it links to,
# and a wrong-way include does not build.
function(tidemark_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set(view ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${view}/${name} SYMBOLIC)

  add_library(tidemark_${name} STATIC ${sources})
  add_library(tidemark::${name} ALIAS tidemark_${name})
  set_target_properties(tidemark_${name} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(tidemark_${name} PUBLIC $<BUILD_INTERFACE:${view}>
                                                     $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/tidemark>)
  target_compile_features(tidemark_${name} PUBLIC cxx_std_23)
  # Fused multiply-add would make floating-point results depend on the processor. Vectorising would undo
  # Value's word-sized copies. Debian's Abseil includes <ciso646>, which is a #warning.
  target_compile_options(tidemark_${name} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -Wno-cpp
                                                  -ffp-contract=off -fno-tree-slp-vectorize)
  target_link_libraries(tidemark_${name} ${ARGN})
endfunction()
