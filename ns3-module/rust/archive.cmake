# Defines the target skyhop-rust, which runs cargo to update ${skyhop_archive} on every build.
# Set skyhop_tree to the ns-3 tree, if there is one.

execute_process(
  COMMAND "${CMAKE_CURRENT_LIST_DIR}/check-setup" ${skyhop_tree}
  RESULT_VARIABLE skyhop_setup_status
  ERROR_VARIABLE skyhop_setup_error
)
if(skyhop_setup_status)
  message(FATAL_ERROR "${skyhop_setup_error}")
endif()

set(SKYHOP_CARGO_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo"
    CACHE PATH "Where cargo builds Skyhop's Rust archive"
)
find_program(SKYHOP_CARGO cargo)
set(skyhop_archive "${SKYHOP_CARGO_TARGET_DIR}/release/libskyhop_module.a")
add_custom_target(
  skyhop-rust
  COMMAND "${SKYHOP_CARGO}" build --release --quiet --target-dir "${SKYHOP_CARGO_TARGET_DIR}"
  WORKING_DIRECTORY "${CMAKE_CURRENT_LIST_DIR}"
  BYPRODUCTS "${skyhop_archive}"
  COMMENT "Building Skyhop's routers with cargo"
  VERBATIM
)
set(skyhop_rust_libraries "${skyhop_archive}" pthread ${CMAKE_DL_LIBS})
