add_library(tensormorph_features STATIC candidate.c vector.c work.c)
target_include_directories(tensormorph_features PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tensormorph_features PUBLIC m)
