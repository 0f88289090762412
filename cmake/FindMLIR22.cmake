# Defines the target MLIR22: the static C API on top of the shared MLIR and LLVM libraries.
# MLIR's own CMake targets would link MLIR statically, which gives the host a second pass registry.

set(MLIR22_HINT "On Debian: apt-get install mlir-22-tools libmlir-22-dev llvm-22-dev llvm-22-tools \
clang-22. For another installation, pass -DMLIR_PREFIX=<its prefix>.")

find_path(MLIR_PREFIX include/mlir-c/IR.h HINTS /usr/lib/llvm-22 DOC "Where MLIR 22 is installed")
if(NOT EXISTS "${MLIR_PREFIX}/include/mlir-c/IR.h"
   OR NOT EXISTS "${MLIR_PREFIX}/include/llvm/Config/llvm-config.h")
  message(FATAL_ERROR "The headers of MLIR 22 and LLVM 22 were not found. ${MLIR22_HINT}")
endif()

file(STRINGS "${MLIR_PREFIX}/include/llvm/Config/llvm-config.h" mlir_major
     REGEX "#define LLVM_VERSION_MAJOR")
string(REGEX MATCH "[0-9]+" mlir_major "${mlir_major}")
if(NOT mlir_major EQUAL 22)
  message(FATAL_ERROR "${MLIR_PREFIX} holds MLIR ${mlir_major}, but TensorMorph needs 22. ${MLIR22_HINT}")
endif()

add_library(MLIR22 INTERFACE)
target_include_directories(MLIR22 SYSTEM INTERFACE "${MLIR_PREFIX}/include")
set(mlir_libraries Arith Bufferization Func LLVM Math MemRef Quant SCF Tensor Tosa Vector Transforms IR)
list(TRANSFORM mlir_libraries REPLACE ".+" "libMLIRCAPI\\0.a")
foreach(library IN LISTS mlir_libraries ITEMS libMLIR.so libLLVM.so)
  if(NOT EXISTS "${MLIR_PREFIX}/lib/${library}")
    message(FATAL_ERROR "${MLIR_PREFIX}/lib/${library} is missing. ${MLIR22_HINT}")
  endif()
  target_link_libraries(MLIR22 INTERFACE "${MLIR_PREFIX}/lib/${library}")
endforeach()
set(CMAKE_INSTALL_RPATH "${MLIR_PREFIX}/lib")
