cmake_minimum_required(VERSION 3.20)
project(TensorMorph VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Turns TOSA graphs into hardware-efficient kernels")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(TENSORMORPH_SANITIZE "Build with assertions, AddressSanitizer and UBSan" OFF)
option(TENSORMORPH_WERROR "Treat compiler warnings as errors" $ENV{TENSORMORPH_WERROR})

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Folded constants must round as the graph would, so the compiler may not fuse our arithmetic.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off $<$<BOOL:${TENSORMORPH_WERROR}>:-Werror>)
if(TENSORMORPH_SANITIZE)
  # Not for the C++ glue, whose NDEBUG must be that of MLIR's libraries.
  set(checks -UNDEBUG -Og -g -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:${checks}>")
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/QuickTools.cmake)
include(cmake/FindMLIR22.cmake)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON IMPORTED_TARGET jansson)
if(NOT JANSSON_FOUND)
  message(FATAL_ERROR "Jansson was not found. On Debian: apt-get install libjansson-dev")
endif()

add_subdirectory(features)
add_subdirectory(advisor)
add_subdirectory(plugin)
if(NOT SKBUILD)
  include(cmake/Tests.cmake)
endif()
include(cmake/Install.cmake)
