cmake_minimum_required(VERSION 3.21)
project(dora-c VERSION 0.1.0 LANGUAGES C)

option(DORA_TESTS "Build the C tests" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)

include(cmake/Layers.cmake)
find_package(Threads REQUIRED)

add_library(dora_internal INTERFACE)
target_include_directories(dora_internal INTERFACE include src)
target_compile_definitions(dora_internal INTERFACE DORA_VERSION="${PROJECT_VERSION}")

add_subdirectory(src/base)
add_subdirectory(src/os)
add_subdirectory(src/channel)
add_subdirectory(src/message)
add_subdirectory(src/node)
add_subdirectory(src/compat)
