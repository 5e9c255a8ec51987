# Builds the module against an ns-3 that is installed already, such as Debian's libns3-dev.
# NS3_PREFIX names one that is elsewhere. Link with the target `skyhop`.
#
# In a copy made by `scripts/install-module --standalone` it also builds the routers with cargo, the
# tests and every script in ../examples.
cmake_minimum_required(VERSION 3.18)
project(skyhop CXX)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

get_filename_component(module "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)

include(find-ns3.cmake)

file(GLOB headers CONFIGURE_DEPENDS "${module}/model/*.h" "${module}/helper/*.h")
file(GLOB sources CONFIGURE_DEPENDS "${module}/model/*.cc" "${module}/helper/*.cc")
write_forwarding_headers("${CMAKE_CURRENT_BINARY_DIR}/include" ${headers})

# An object library, since the linker would drop the TypeId registrations from an archive. It is one
# translation unit, since ns-3's headers take far longer to compile than the module.
add_library(skyhop OBJECT ${sources})
set_target_properties(skyhop PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                                        POSITION_INDEPENDENT_CODE ON)
target_include_directories(skyhop PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/include")
target_compile_definitions(skyhop PUBLIC SKYHOP_NS3_RELEASE=${ns3_release} ${ns3_definitions})
if(ns3_release LESS 46)
  target_compile_features(skyhop PUBLIC cxx_std_20)
else()
  target_compile_features(skyhop PUBLIC cxx_std_23)
endif()
target_link_libraries(skyhop PUBLIC ${ns3_libraries})

if(EXISTS "${module}/rust/Cargo.toml")
  include("${module}/rust/archive.cmake")
  add_dependencies(skyhop skyhop-rust)
  target_link_libraries(skyhop PUBLIC ${skyhop_rust_libraries})
  file(GLOB examples CONFIGURE_DEPENDS "${module}/examples/*.cc")
  foreach(example ${examples})
    get_filename_component(name "${example}" NAME_WE)
    add_executable(${name} "${example}")
    target_link_libraries(${name} skyhop)
  endforeach()
  file(GLOB tests CONFIGURE_DEPENDS "${module}/test/*.cc")
  add_executable(test-runner test-runner.cc ${tests})
  set_target_properties(test-runner PROPERTIES UNITY_BUILD ON)
  target_link_libraries(test-runner skyhop)
endif()
