find_package(Catch2 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(tidemark_tests ${sources})
target_include_directories(tidemark_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(tidemark_tests PRIVATE TIDEMARK_PROGRAM="$<TARGET_FILE:tidemark>")
target_link_libraries(tidemark_tests PRIVATE tidemark::cli absl::btree absl::flat_hash_set Catch2::Catch2WithMain)
target_compile_options(tidemark_tests PRIVATE -Wno-cpp)
add_dependencies(tidemark_tests tidemark)

# A test case is tagged with the folder that it tests. Under a sanitizer, those tagged [slow] are left out.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(left_out "~[slow]")
endif()
foreach(folder cli properties sim model io sql) # The longest start first.
  add_test(NAME ${folder} COMMAND tidemark_tests [${folder}]${left_out} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# The system's own Python is the one that has its packages.
find_program(SCHEMA_PYTHON python3 HINTS /usr/bin)
add_test(NAME schemas COMMAND ${SCHEMA_PYTHON} tests/adapters/schemas_test.py $<TARGET_FILE:tidemark>
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
