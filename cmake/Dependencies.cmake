# The libraries of the dora command, as the targets dora_dep::NAME.

function(dora_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER" "LIBRARIES")
  find_path(DORA_${name}_INCLUDE_DIR ${arg_HEADER} REQUIRED)
  find_library(DORA_${name}_LIBRARY NAMES ${arg_LIBRARIES} REQUIRED)
  add_library(dora_dep::${name} INTERFACE IMPORTED)
  target_include_directories(dora_dep::${name} INTERFACE "${DORA_${name}_INCLUDE_DIR}")
  target_link_libraries(dora_dep::${name} INTERFACE "${DORA_${name}_LIBRARY}")
endfunction()

dora_dependency(yaml HEADER yaml.h LIBRARIES yaml)
dora_dependency(jansson HEADER jansson.h LIBRARIES jansson)
dora_dependency(uv HEADER uv.h LIBRARIES uv)
target_compile_definitions(dora_dep::uv INTERFACE _GNU_SOURCE _FILE_OFFSET_BITS=64)
