find_package(Threads REQUIRED)

add_executable(advisor-probe probe.c)
target_link_libraries(advisor-probe PRIVATE tensormorph_advisor Threads::Threads)

add_executable(advisor-benchmark benchmark.c)
target_link_libraries(advisor-benchmark PRIVATE tensormorph_advisor)

add_unit_test(features-test tensormorph_features features_test.c)
