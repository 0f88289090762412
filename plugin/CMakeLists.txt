file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

add_library(tensormorph_objects OBJECT ${sources} host/passes.cpp host/bridges.cpp)
target_include_directories(tensormorph_objects PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(tensormorph_objects PRIVATE TENSORMORPH_VERSION="${PROJECT_VERSION}")
target_link_libraries(tensormorph_objects PUBLIC MLIR22 PkgConfig::JANSSON m tensormorph_advisor)

add_library(TensorMorph MODULE)
target_link_libraries(TensorMorph PRIVATE tensormorph_objects)
target_link_options(TensorMorph PRIVATE -Wl,--exclude-libs,ALL -Wl,--gc-sections)

add_executable(tensormorph-opt main.cpp)
target_link_libraries(tensormorph-opt PRIVATE tensormorph_objects)

# The C++ is glue: optimizing it would only cost build time.
set_source_files_properties(host/passes.cpp host/bridges.cpp main.cpp
                            PROPERTIES COMPILE_OPTIONS "-O0;-DNDEBUG")

# A portable library carries this code too, compiled for its own architecture.
file(GLOB packing CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  packing/* tosa/stored.[ch] tosa/types.[ch] support/numbers.h)
set(TENSORMORPH_PACKING_SOURCES ${packing} PARENT_SCOPE)
foreach(source IN LISTS packing)
  configure_file(${source} ${PROJECT_BINARY_DIR}/share/tensormorph/source/plugin/${source} COPYONLY)
endforeach()
