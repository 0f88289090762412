# Uses ccache and lld where they are installed.

find_program(CCACHE_PROGRAM ccache)
foreach(language C CXX)
  if(CCACHE_PROGRAM AND NOT DEFINED CMAKE_${language}_COMPILER_LAUNCHER)
    # With relative paths, another build folder or another checkout finds the same objects.
    set(CMAKE_${language}_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" ${CCACHE_PROGRAM})
  endif()
endforeach()

# GNU ld takes ten times as long over the symbols of libMLIR. Wheels keep the system's linker.
if(NOT SKBUILD AND NOT CMAKE_MODULE_LINKER_FLAGS MATCHES "-fuse-ld")
  include(CheckLinkerFlag)
  check_linker_flag(C -fuse-ld=lld HAS_LLD)
  if(HAS_LLD)
    add_link_options(-fuse-ld=lld)
  endif()
endif()
