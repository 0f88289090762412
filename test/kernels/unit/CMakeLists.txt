# These steps are built again from their sources, without MLIR's headers or libraries.
file(GLOB plain_sources CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/plugin/support/*.c
     ${PROJECT_SOURCE_DIR}/plugin/tosa/*.c
     ${PROJECT_SOURCE_DIR}/plugin/packing/*.c
     ${PROJECT_SOURCE_DIR}/plugin/kernels/ir/*.c
     ${PROJECT_SOURCE_DIR}/plugin/kernels/target/*.c
     ${PROJECT_SOURCE_DIR}/plugin/kernels/fuse/*.c
     ${PROJECT_SOURCE_DIR}/plugin/kernels/schedule/*.c
     ${PROJECT_SOURCE_DIR}/plugin/kernels/pack/*.c)
add_library(plain_kernels STATIC ${plain_sources} fixture.c)
target_include_directories(plain_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(plain_kernels PRIVATE -UNDEBUG -O0)
target_link_libraries(plain_kernels PUBLIC m)

foreach(step size view fuse schedule pack)
  add_unit_test(${step}-test plain_kernels ${step}_test.c)
endforeach()
