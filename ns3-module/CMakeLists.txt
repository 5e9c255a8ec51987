set(skyhop_tree "${PROJECT_SOURCE_DIR}")
include(rust/archive.cmake)

foreach(extension cc h)
  file(GLOB skyhop_${extension} CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}"
       model/*.${extension} helper/*.${extension}
  )
endforeach()

build_lib(
  LIBNAME skyhop
  SOURCE_FILES ${skyhop_cc}
  HEADER_FILES ${skyhop_h}
  LIBRARIES_TO_LINK
    ${libenergy}
    ${libflow-monitor}
    ${libinternet}
    ${libmobility}
    ${libwifi}
  TEST_SOURCES
    test/skyhop-script-test-suite.cc
    test/skyhop-traffic-test-suite.cc
    test/skyhop-unit-test-suite.cc
)

# Private, so that no program gets a second copy of the Rust runtime.
set(skyhop_target libskyhop)
if(NOT TARGET libskyhop)
  set(skyhop_target skyhop)
endif()
add_dependencies(${skyhop_target} skyhop-rust)
target_link_libraries(${skyhop_target} PRIVATE ${skyhop_rust_libraries})
