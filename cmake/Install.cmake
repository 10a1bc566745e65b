# What is installed beside the Python package, and its likeness in the build tree.
#
# The layout below the prefix is fixed, since the command, the CMake package and the pkg-config
# file each find the rest from their own place.

if(SKBUILD)
  # pip unpacks these two folders of a wheel into the environment's prefix and its bin.
  set(prefix "${SKBUILD_DATA_DIR}")
  set(bin "${SKBUILD_SCRIPTS_DIR}")
else()
  set(prefix .)
  set(bin bin)
endif()

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include/dora" "${PROJECT_BINARY_DIR}/include/dora" SYMBOLIC)
file(COPY schema/ DESTINATION "${PROJECT_BINARY_DIR}/share/dora-c")
configure_file(cmake/dora.pc.in lib/pkgconfig/dora.pc @ONLY)
get_target_property(soversion dora_shared SOVERSION)
set(soname libdora.so.${soversion})
configure_file(cmake/doraConfig.cmake.in lib/cmake/dora/doraConfig.cmake @ONLY)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(lib/cmake/dora/doraConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)

# The names by which builds made for dora-rs find its packages and archives. Each archive is a
# linker script that leads to ours, since a wheel cannot hold a symbolic link.
foreach(package dora-node-api-c dora-node-api-cxx dora-operator-api-c dora-operator-api-cxx)
  configure_file(cmake/compatConfig.cmake.in lib/cmake/${package}/${package}Config.cmake @ONLY)
  configure_file(cmake/compatConfigVersion.cmake.in
                 lib/cmake/${package}/${package}ConfigVersion.cmake @ONLY)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/lib/cmake/${package}" DESTINATION "${prefix}/lib/cmake")

  string(REPLACE - _ archive lib/lib${package}.a)
  file(CONFIGURE OUTPUT ${archive} CONTENT "INPUT(libdora.a)\n")
  install(FILES "${PROJECT_BINARY_DIR}/${archive}" DESTINATION "${prefix}/lib")
endforeach()

install(TARGETS dora dora-c DESTINATION "${bin}")
install(TARGETS dora_static dora_shared DESTINATION "${prefix}/lib")
install(DIRECTORY include/dora DESTINATION "${prefix}/include")
install(DIRECTORY schema/ DESTINATION "${prefix}/share/dora-c")
install(FILES "${PROJECT_BINARY_DIR}/lib/pkgconfig/dora.pc" DESTINATION "${prefix}/lib/pkgconfig")
install(DIRECTORY "${PROJECT_BINARY_DIR}/lib/cmake/dora" DESTINATION "${prefix}/lib/cmake")
