//! The one Rust archive that the ns-3 module links. `scripts/install-module` writes its manifest.

const _: () = assert!(
    skyhop_ffi::is_header(include_str!("../model/skyhop-ffi.h")),
    "Skyhop's C interface has changed: run scripts/install-module again"
);

#[cfg(feature = "own-protocols")]
skyhop_ffi::export_registry!(skyhop_module_registry, own_protocols::registry());

#[cfg(not(feature = "own-protocols"))]
skyhop_ffi::export_registry!(skyhop_module_registry, skyhop_routing::Registry::standard());
