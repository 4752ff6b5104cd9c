# `cmake --install` and `cpack`: the program with its data and manual, and the library.
include(CMakePackageConfigHelpers)

set(library_folders model sql sim io properties)
list(TRANSFORM library_folders PREPEND tidemark_ OUTPUT_VARIABLE libraries)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tidemark)
install(TARGETS ${libraries} tidemark_oracle EXPORT tidemark-targets)
install(EXPORT tidemark-targets NAMESPACE tidemark:: DESTINATION ${package_folder})
install(DIRECTORY ${library_folders} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tidemark
        FILES_MATCHING PATTERN "*.hpp")
write_basic_package_version_file(tidemark-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/tidemark-config.cmake cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/tidemark-config-version.cmake DESTINATION ${package_folder})

set_target_properties(tidemark PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tidemark)
install(DIRECTORY adapters profiles scenarios schemas DESTINATION share/tidemark USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})

add_custom_command(OUTPUT tidemark.1 tidemark.bash DEPENDS tidemark
                   COMMAND tidemark --manual > tidemark.1
                   COMMAND tidemark --completion > tidemark.bash)
add_custom_target(tidemark_manual ALL DEPENDS tidemark.1 tidemark.bash)
install(FILES ${PROJECT_BINARY_DIR}/tidemark.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/tidemark.bash RENAME tidemark
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Tidemark maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS default-jdk-headless)
include(CPack)
