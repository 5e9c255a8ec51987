//! The available protocols and their parameters.

use std::ffi::{CString, c_char};
use std::sync::OnceLock;

use skyhop_routing::parameters::{Allowed, Parameter, Value};

use crate::strings::to_c_string;

/// The available protocols.
pub struct Registry {
    pub(crate) protocols: skyhop_routing::Registry,
    descriptions: Vec<ProtocolStrings>,
}

struct ProtocolStrings {
    name: CString,
    parameters: Vec<ParameterDeclaration>,
}

struct ParameterDeclaration {
    name: CString,
    doc: CString,
    default: CString,
    kind: ParameterKind,
    limits: (f64, f64),
}

/// A parameter's type.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum ParameterKind {
    /// `true` or `false`.
    Flag,
    /// A non-negative integer.
    Count,
    /// Any finite number.
    Number,
    /// An enum value or a file path.
    Text,
}

/// A parameter's declaration. Its strings live as long as the registry.
#[repr(C)]
pub struct ParameterInfo {
    /// The name.
    pub name: *const c_char,
    /// The description.
    pub doc: *const c_char,
    /// The default value as text.
    pub default_value: *const c_char,
    /// The type.
    pub kind: ParameterKind,
    /// The minimum of a numeric value.
    pub minimum: f64,
    /// The maximum of a numeric value.
    pub maximum: f64,
}

impl From<&Parameter> for ParameterDeclaration {
    fn from(parameter: &Parameter) -> Self {
        let mut doc = parameter.doc.to_owned();
        let mut limits = (f64::MIN, f64::MAX);
        match &parameter.allowed {
            Allowed::Between(range) => limits = (*range.start(), *range.end()),
            Allowed::Words(words) => doc += &format!(" One of: {}.", words.join(", ")),
            _ => {}
        }
        Self {
            name: to_c_string(parameter.name),
            doc: to_c_string(&doc),
            default: to_c_string(&parameter.default.to_string()),
            kind: match parameter.default {
                Value::Bool(_) => ParameterKind::Flag,
                Value::Integer(_) => ParameterKind::Count,
                Value::Number(_) => ParameterKind::Number,
                Value::Text(_) => ParameterKind::Text,
            },
            limits,
        }
    }
}

impl From<skyhop_routing::Registry> for Registry {
    fn from(protocols: skyhop_routing::Registry) -> Self {
        let descriptions = protocols.entries().iter().map(|entry| ProtocolStrings {
            name: to_c_string(entry.name),
            parameters: entry
                .parameters()
                .iter()
                .map(ParameterDeclaration::from)
                .collect(),
        });
        Self {
            descriptions: descriptions.collect(),
            protocols,
        }
    }
}

/// Exports a C function that returns a registry, such as one with your own protocols.
///
/// ```
/// skyhop_ffi::export_registry!(my_registry, skyhop_routing::Registry::standard());
/// // In C: const SkyhopRegistry *my_registry(void);
/// ```
#[macro_export]
macro_rules! export_registry {
    ($function:ident, $registry:expr) => {
        /// Returns the registry of this library's protocols.
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        pub extern "C" fn $function() -> &'static $crate::Registry {
            static REGISTRY: std::sync::OnceLock<$crate::Registry> = std::sync::OnceLock::new();
            REGISTRY.get_or_init(|| $registry.into())
        }
    };
}

/// Returns the registry of the built-in protocols. It is never freed.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_registry_standard() -> &'static Registry {
    static STANDARD: OnceLock<Registry> = OnceLock::new();
    STANDARD.get_or_init(|| skyhop_routing::Registry::standard().into())
}

/// Returns the name of the protocol at index `protocol`, or null if the index is out of range.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_registry_protocol(registry: &Registry, protocol: usize) -> *const c_char {
    let description = registry.descriptions.get(protocol);
    description.map_or(std::ptr::null(), |description| description.name.as_ptr())
}

/// Writes the declaration at index `parameter` of the protocol at index `protocol`. Returns false
/// if an index is out of range.
///
/// # Safety
/// `info` is valid for writes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn skyhop_registry_parameter(
    registry: &Registry,
    protocol: usize,
    parameter: usize,
    info: *mut ParameterInfo,
) -> bool {
    let description = registry.descriptions.get(protocol);
    let found = description.and_then(|description| description.parameters.get(parameter));
    let found = found.map(|declaration| ParameterInfo {
        name: declaration.name.as_ptr(),
        doc: declaration.doc.as_ptr(),
        default_value: declaration.default.as_ptr(),
        kind: declaration.kind,
        minimum: declaration.limits.0,
        maximum: declaration.limits.1,
    });
    found.map(|found| unsafe { info.write(found) }).is_some()
}
