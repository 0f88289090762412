# tensormorph_add_model(<name> MODEL <file> [STATIC | SHARED] [PREFIX <prefix>] [OPTIONS <word>...])
#
# Makes the library target <name>, whose header is <name>.h. The prefix is <name> unless it is
# given. OPTIONS go to `tensormorph compile`.
cmake_policy(VERSION 3.20...3.31)

# The first hint is the environment that pip installed this file into.
find_program(TENSORMORPH_COMMAND tensormorph REQUIRED
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../../../bin")

function(tensormorph_add_model name)
  cmake_parse_arguments(PARSE_ARGV 1 given "STATIC;SHARED" "MODEL;PREFIX" "OPTIONS")
  if(NOT given_MODEL OR given_UNPARSED_ARGUMENTS OR (given_STATIC AND given_SHARED))
    message(FATAL_ERROR "Write tensormorph_add_model(${name} MODEL <file> [STATIC | SHARED] "
                        "[PREFIX <prefix>] [OPTIONS <word>...])")
  endif()
  if(NOT given_PREFIX)
    string(MAKE_C_IDENTIFIER "${name}" given_PREFIX)
  endif()
  get_filename_component(model "${given_MODEL}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.model")
  if(given_SHARED)
    set(library "${folder}/lib${name}.so")
  else()
    set(library "${folder}/lib${name}.a")
  endif()
  file(MAKE_DIRECTORY "${folder}")

  add_custom_command(
    OUTPUT "${library}" "${folder}/${name}.h"
    BYPRODUCTS "${folder}/lib${name}.h"
    COMMAND "${TENSORMORPH_COMMAND}" compile "${model}" -o "${library}" --prefix "${given_PREFIX}"
            --depfile "${folder}/${name}.d" ${given_OPTIONS}
    COMMAND "${CMAKE_COMMAND}" -E copy "${folder}/lib${name}.h" "${folder}/${name}.h"
    DEPENDS "${model}" "${TENSORMORPH_COMMAND}"
    DEPFILE "${folder}/${name}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling the model ${name}"
    VERBATIM)

  # With sources, an interface library is built like any other.
  add_library(${name} INTERFACE "${library}" "${folder}/${name}.h")
  target_include_directories(${name} INTERFACE "${folder}")
  target_link_libraries(${name} INTERFACE "${library}" m -pthread)
endfunction()
