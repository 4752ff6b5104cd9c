cmake_minimum_required(VERSION 4.4)
project(tidemark VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A deterministic simulator and test oracle for streaming SQL")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Tidemark needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "environment.yml gives a newer one: see docs/install.md.")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
option(TIDEMARK_PROGRAM "Build and install the program, not only the library" ${PROJECT_IS_TOP_LEVEL})
option(TIDEMARK_JEMALLOC "Link the program with jemalloc, which replays large state faster" ON)
option(TIDEMARK_STATIC_RUNTIME "Link the C++ runtime into the program, so it runs where GCC is older" ON)
option(TIDEMARK_FUZZERS "Build the fuzzers, which need Clang" OFF)
option(TIDEMARK_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/folder.cmake)
tidemark_folder(model PUBLIC fmt::fmt
                      PRIVATE absl::btree absl::flat_hash_map absl::inlined_vector absl::strings absl::time Boost::headers
                              ICU::uc ICU::i18n nlohmann_json::nlohmann_json OpenSSL::Crypto)
tidemark_folder(sql PUBLIC tidemark::model)
tidemark_folder(sim PUBLIC tidemark::model PRIVATE absl::btree absl::cleanup absl::flat_hash_map absl::inlined_vector
                                                   Threads::Threads)
tidemark_folder(io PUBLIC tidemark::model nlohmann_json::nlohmann_json
                   PRIVATE absl::strings simdjson::simdjson ICU::uc ZLIB::ZLIB Threads::Threads)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(tidemark_io PRIVATE -mprfchw) # Lets the reader prefetch in order to write.
endif()
tidemark_embed(tidemark_io profiles)
target_compile_definitions(tidemark_io PRIVATE TIDEMARK_CHECKOUT="${PROJECT_SOURCE_DIR}")
tidemark_folder(properties PUBLIC tidemark::sql tidemark::sim tidemark::io rapidcheck Threads::Threads)
target_compile_definitions(tidemark_properties PUBLIC TIDEMARK_VERSION="${PROJECT_VERSION}")

add_library(tidemark_oracle INTERFACE)
add_library(tidemark::tidemark ALIAS tidemark_oracle)
set_target_properties(tidemark_oracle PROPERTIES EXPORT_NAME tidemark)
target_link_libraries(tidemark_oracle INTERFACE tidemark::properties)

if(TIDEMARK_PROGRAM)
  find_package(CLI11 REQUIRED)
  find_package(pugixml REQUIRED)
  tidemark_folder(cli PUBLIC tidemark::properties PRIVATE absl::strings CLI11::CLI11 pugixml::pugixml)
  tidemark_embed(tidemark_cli cli/pages)
  add_executable(tidemark cli/main.cpp)
  target_link_libraries(tidemark PRIVATE tidemark::cli)
  if(TIDEMARK_STATIC_RUNTIME)
    target_link_options(tidemark PRIVATE -static-libstdc++ -static-libgcc)
  endif()
  if(TIDEMARK_JEMALLOC)
    find_library(JEMALLOC_LIBRARY jemalloc REQUIRED)
    target_link_libraries(tidemark PRIVATE ${JEMALLOC_LIBRARY})
  endif()
  include(cmake/install.cmake)
endif()

if(TIDEMARK_FUZZERS)
  add_subdirectory(fuzz)
endif()

if(TIDEMARK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
