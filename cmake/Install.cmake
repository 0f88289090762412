# The installed tree, the same for `cmake --install`, the .deb and the wheel. It may be moved,
# because the plugin and the driver find the profiles relative to themselves.
install(TARGETS TensorMorph LIBRARY DESTINATION lib)
install(TARGETS tensormorph-opt RUNTIME DESTINATION bin)
install(DIRECTORY advisor/profiles DESTINATION share/tensormorph OPTIONAL)
install(FILES LICENSE DESTINATION share/doc/tensormorph RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tensormorph)
set(CPACK_PACKAGE_CONTACT "The TensorMorph developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "mlir-22-tools, libmlir-22, libllvm22, libjansson4, libstdc++6, libc6")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-22, libomp-22-dev")
include(CPack)
