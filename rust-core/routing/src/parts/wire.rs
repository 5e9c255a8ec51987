//! Reading and writing the fields of messages, in network byte order.
//!
//! Real numbers travel as `f32`. Reading never panics: a field that is truncated or not finite
//! returns `None`.

use crate::Vec3;

/// A value with a fixed wire format.
pub trait Wire: Sized {
    /// Appends the value.
    fn write(&self, bytes: &mut Vec<u8>);

    /// Takes a value from the front of `bytes`.
    fn read(bytes: &mut &[u8]) -> Option<Self>;
}

/// Takes a value from the front of `bytes`, with its type inferred.
#[inline]
pub fn read<T: Wire>(bytes: &mut &[u8]) -> Option<T> {
    T::read(bytes)
}

/// The values that follow each other in `bytes`, up to the first that cannot be read.
#[inline]
pub fn read_all<T: Wire>(mut bytes: &[u8]) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || T::read(&mut bytes))
}

/// A vector as its receiver will read it. Nodes that compare positions must all see the same ones.
#[inline]
pub fn round_to_wire_precision(vector: Vec3) -> Vec3 {
    vector.map(|value| f64::from(value as f32))
}

impl<const N: usize> Wire for [u8; N] {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(self);
    }

    #[inline]
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let (field, rest) = bytes.split_first_chunk()?;
        *bytes = rest;
        Some(*field)
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Wire for $type {
            #[inline]
            fn write(&self, bytes: &mut Vec<u8>) {
                self.to_be_bytes().write(bytes);
            }

            #[inline]
            fn read(bytes: &mut &[u8]) -> Option<Self> {
                read(bytes).map(Self::from_be_bytes)
            }
        }
    )*};
}

integers!(u8, i8, u16, i16, u32);

impl Wire for f64 {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        (*self as f32).to_bits().write(bytes);
    }

    #[inline]
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let value = f32::from_bits(read(bytes)?);
        value.is_finite().then_some(value.into())
    }
}

impl Wire for Vec3 {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        let fields = [self.x, self.y, self.z].map(|value| (value as f32).to_be_bytes());
        bytes.extend_from_slice(fields.as_flattened());
    }

    #[inline]
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let fields: [u8; 12] = read(bytes)?;
        let (fields, _) = fields.as_chunks();
        let axis = |index: usize| f64::from(f32::from_be_bytes(fields[index]));
        let (x, y, z) = (axis(0), axis(1), axis(2));
        (x + y + z).is_finite().then(|| Self::new(x, y, z))
    }
}

/// A number from 0 to 1, in two bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fraction(pub f64);

impl Wire for Fraction {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        ((self.0 * 65535.0 + 0.5) as u16).write(bytes);
    }

    #[inline]
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some(Self(f64::from(u16::read(bytes)?) * (1.0 / 65535.0)))
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        self.0.write(bytes);
        self.1.write(bytes);
    }

    #[inline]
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some((read(bytes)?, read(bytes)?))
    }
}

/// Declares a struct whose wire format is that of its fields, in order.
///
/// ```
/// use skyhop_routing::parts::wire::Wire;
///
/// skyhop_routing::wire_struct! {
///     struct Ping {
///         serial: u16,
///         hops: u8,
///     }
/// }
///
/// assert_eq!(Ping::read(&mut &[1, 2, 3][..]), Some(Ping { serial: 258, hops: 3 }));
/// assert_eq!(Ping::read(&mut &[1, 2][..]), None);
/// ```
#[macro_export]
macro_rules! wire_struct {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        $visibility struct $name {
            $($(#[$field_meta])* $field_visibility $field: $type,)*
        }

        impl $crate::parts::wire::Wire for $name {
            #[inline]
            fn write(&self, bytes: &mut Vec<u8>) {
                $($crate::parts::wire::Wire::write(&self.$field, bytes);)*
            }

            #[inline]
            fn read(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: $crate::parts::wire::read(bytes)?,)* })
            }
        }
    };
}

/// Checks that `value` reads back from its own bytes, and from no shorter part of them.
#[cfg(test)]
#[track_caller]
pub(crate) fn assert_round_trip<T: Wire + PartialEq + std::fmt::Debug>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.write(&mut bytes);
    let mut rest = &bytes[..];
    assert_eq!(T::read(&mut rest).as_ref(), Some(value));
    assert!(rest.is_empty());
    for length in 0..bytes.len() {
        assert_eq!(T::read(&mut &bytes[..length]), None);
    }
    bytes
}

/// Checks that whatever `bytes` read as a `T` is written and read again as the same.
#[cfg(test)]
#[track_caller]
pub(crate) fn assert_round_trip_if_valid<T: Wire + PartialEq + std::fmt::Debug>(mut bytes: &[u8]) {
    if let Some(value) = T::read(&mut bytes) {
        assert_round_trip(&value);
    }
}

/// Returns a proptest configuration with a fixed seed.
#[cfg(test)]
pub(crate) fn create_seeded_config() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn fields_are_big_endian_and_reals_are_single_precision() {
        let bytes = assert_round_trip(&(0x0102u16, Vec3::new(1.0, -2.0, 0.0)));
        assert_eq!(bytes, [1, 2, 0x3f, 0x80, 0, 0, 0xc0, 0, 0, 0, 0, 0, 0, 0]);
    }

    #[test]
    fn numbers_that_are_not_finite_are_rejected() {
        for bad in [f64::NAN, f64::INFINITY, -1e300] {
            let mut bytes = Vec::new();
            Vec3::new(bad, 0.0, -bad).write(&mut bytes);
            assert_eq!(Vec3::read(&mut &bytes[..]), None);
            assert_eq!(f64::read(&mut &bytes[..]), None);
        }
    }

    proptest! {
        #![proptest_config(create_seeded_config())]

        #[test]
        fn position_is_rounded_to_wire_precision(axes in prop::array::uniform3(-1e7..1e7)) {
            let mut bytes = Vec::new();
            Vec3::from(axes).write(&mut bytes);
            prop_assert_eq!(Vec3::read(&mut &bytes[..]), Some(round_to_wire_precision(axes.into())));
        }

        #[test]
        fn fraction_is_clamped_and_rounded_to_nearest_step(share in -0.5..1.5f64) {
            let mut bytes = Vec::new();
            Fraction(share).write(&mut bytes);
            let error = Fraction::read(&mut &bytes[..]).unwrap().0 - share.clamp(0.0, 1.0);
            prop_assert!(error.abs() < 0.501 / 65535.0);
        }
    }
}
