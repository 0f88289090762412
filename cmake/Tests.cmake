# Builds each folder under test/ that has a CMakeLists.txt.
enable_testing()

# add_unit_test(NAME LIBRARY SOURCE...) makes a program that fails by its exit status, or by an
# assert, in every build. The plugin's code is the library tensormorph_objects.
function(add_unit_test name library)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  target_compile_options(${name} PRIVATE -UNDEBUG)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

file(GLOB_RECURSE test_lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/test/CMakeLists.txt)
foreach(test_list IN LISTS test_lists)
  cmake_path(GET test_list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
