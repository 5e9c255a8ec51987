# The module and the scenario runner as one archive. build.rs runs this, and passes cxx's BRIDGE.
cmake_minimum_required(VERSION 3.18)
project(skyhop-runner CXX)

set(CMAKE_CXX_FLAGS_RELEASE -O2)
get_filename_component(crate "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)
add_subdirectory("${crate}/module/installed" module)

add_library(skyhop-runner STATIC baselines.cc battery.cc runner.cc "${BRIDGE}")
set_target_properties(skyhop-runner PROPERTIES UNITY_BUILD ON POSITION_INDEPENDENT_CODE ON)
set_source_files_properties("${BRIDGE}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(skyhop-runner PRIVATE .)
target_include_directories(skyhop-runner SYSTEM PRIVATE "${CMAKE_INSTALL_PREFIX}/cxxbridge/include")
target_link_libraries(skyhop-runner skyhop)

get_target_property(libraries skyhop LINK_LIBRARIES)
file(WRITE "${CMAKE_INSTALL_PREFIX}/libraries" "${libraries}")
install(TARGETS skyhop-runner DESTINATION .)
