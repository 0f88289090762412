find_package(Threads REQUIRED)

add_library(tensormorph_advisor STATIC advisor.c discovery.c error.c forest.c profile.c)
target_compile_definitions(tensormorph_advisor PRIVATE _GNU_SOURCE)
target_link_libraries(tensormorph_advisor
  PUBLIC tensormorph_features PkgConfig::JANSSON
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# The build tree offers the profiles where an installation does.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/tensormorph)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/profiles
  ${PROJECT_BINARY_DIR}/share/tensormorph/profiles SYMBOLIC)
