# dora_layer(NAME [SOURCES file...] [USES layer...] [LIBRARIES target...])
#
# Makes the object library dora_NAME from the folder src/NAME: by default, all of its C files.
# A layer may include headers of itself,
# of the layers that it uses and of those that they use; anything else stops the
# configuration.
function(dora_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;LIBRARIES")
  if(NOT arg_SOURCES)
    file(GLOB_RECURSE arg_SOURCES CONFIGURE_DEPENDS *.c)
  endif()
  add_library(dora_${name} OBJECT ${arg_SOURCES})
  target_link_libraries(dora_${name} PUBLIC dora_internal ${arg_LIBRARIES})

  set(visible ${name})
  foreach(used IN LISTS arg_USES)
    target_link_libraries(dora_${name} PUBLIC dora_${used})
    get_target_property(inherited dora_${used} DORA_VISIBLE_LAYERS)
    list(APPEND visible ${inherited})
  endforeach()
  set_target_properties(dora_${name} PROPERTIES DORA_VISIBLE_LAYERS "${visible}")

  file(GLOB_RECURSE files *.c *.h)
  foreach(file IN LISTS files)
    file(STRINGS "${file}" includes REGEX "^#include \"[a-z]+/")
    foreach(include IN LISTS includes)
      string(REGEX REPLACE "^#include \"([a-z]+)/.*" "\\1" folder "${include}")
      if(NOT folder IN_LIST visible)
        message(FATAL_ERROR "${file} includes from src/${folder}, which src/${name} may not use")
      endif()
    endforeach()
  endforeach()
endfunction()
