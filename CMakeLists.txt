cmake_minimum_required(VERSION 3.22)
project(tidemark VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
option(TIDEMARK_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

find_package(absl REQUIRED)
find_package(Boost REQUIRED)
find_package(CLI11 REQUIRED)
find_package(date REQUIRED)
find_package(fmt REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(pugixml REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

include(cmake/embed.cmake)
include(cmake/folder.cmake)
tidemark_folder(model PUBLIC fmt::fmt Boost::headers
                      PRIVATE absl::strings absl::time date::date ICU::uc ICU::i18n nlohmann_json::nlohmann_json
                              OpenSSL::Crypto)
tidemark_folder(sql PUBLIC tidemark::model)
tidemark_folder(sim PUBLIC tidemark::model PRIVATE absl::flat_hash_map absl::btree)
tidemark_folder(io PUBLIC tidemark::model nlohmann_json::nlohmann_json
                   PRIVATE absl::strings simdjson::simdjson ICU::uc ZLIB::ZLIB Threads::Threads)
tidemark_folder(properties PUBLIC tidemark::sql tidemark::sim tidemark::io rapidcheck Threads::Threads)
tidemark_folder(cli PUBLIC tidemark::properties PRIVATE CLI11::CLI11 pugixml::pugixml)
tidemark_embed(tidemark_cli cli/pages)
target_compile_definitions(tidemark_properties PUBLIC TIDEMARK_VERSION="${PROJECT_VERSION}")

add_executable(tidemark cli/main.cpp)
target_link_libraries(tidemark PRIVATE tidemark::cli)

if(TIDEMARK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
