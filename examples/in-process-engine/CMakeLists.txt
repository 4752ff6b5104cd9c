cmake_minimum_required(VERSION 4.4)
project(in_process_engine LANGUAGES CXX)

set(TIDEMARK_GIT "" CACHE STRING "A git URL to build Tidemark from, instead of using an installed one")
if(TIDEMARK_GIT)
  include(FetchContent)
  FetchContent_Declare(tidemark GIT_REPOSITORY ${TIDEMARK_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(tidemark)
else()
  find_package(tidemark REQUIRED)
endif()
find_package(Catch2 REQUIRED)

add_executable(engine_test engine_test.cpp)
target_link_libraries(engine_test PRIVATE tidemark::tidemark Catch2::Catch2WithMain)

enable_testing()
add_test(NAME engine_test COMMAND engine_test)
