//! Arithmetic on one value, written so that a loop over it turns into vector code.

/// From here up an `f32` steps by 1, so that adding it rounds, and the low bits are the integer.
pub(super) const WHOLE: f32 = 8_388_608.0;

/// Positions between texels are counted in this many steps.
pub(super) const STEPS: u32 = 256;

/// Interpolates four bytes at once, two in each half, by `weight` in [`STEPS`].
#[inline(always)]
pub(super) fn lerp_bytes(a: u32, b: u32, weight: u32) -> u32 {
    const EVEN: u32 = 0x00ff_00ff;
    const HALF: u32 = 0x0080_0080;
    // `a · (STEPS − weight) + b · weight` with one product. What wraps on the way unwraps in the
    // sum.
    let mix =
        |a: u32, b: u32| (a * STEPS + HALF).wrapping_add(b.wrapping_sub(a).wrapping_mul(weight));
    (mix(a & EVEN, b & EVEN) >> 8 & EVEN) | (mix(a >> 8 & EVEN, b >> 8 & EVEN) & !EVEN)
}

/// The nearest integer to a value from 0 up to [`WHOLE`]. `as` saturates, which is slow in vectors.
#[inline(always)]
pub(super) fn round(value: f32) -> u32 {
    (value + WHOLE).to_bits().wrapping_sub(WHOLE.to_bits())
}

/// Unlike `f32::min` this is one instruction. NaN gives `limit`.
#[inline(always)]
pub(super) fn lesser(value: f32, limit: f32) -> f32 {
    if value < limit { value } else { limit }
}

#[inline(always)]
pub(super) fn greater(value: f32, limit: f32) -> f32 {
    if value > limit { value } else { limit }
}

const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const EXPONENT_BIAS: i32 = f32::MAX_EXP - 1;

/// To within 0.0002. Values too dark to matter count as a tiny one.
#[inline(always)]
pub(super) fn log2(value: f32) -> f32 {
    const TINY: f32 = 1e-9;
    /// A least-squares fit of `log2(1 + x) / x` from 0 to 1.
    const SERIES: [f32; 4] = [1.438_545_4, -0.678_071_5, 0.323_610_5, -0.084_273_2];
    let bits = greater(value, TINY).to_bits();
    let exponent = (bits >> MANTISSA_BITS) as i32 - EXPONENT_BIAS;
    let x = f32::from_bits(bits & ((1 << MANTISSA_BITS) - 1) | 1f32.to_bits()) - 1.0;
    exponent as f32 + x * (SERIES[0] + x * (SERIES[1] + x * (SERIES[2] + x * SERIES[3])))
}

/// To within 0.1%.
#[inline(always)]
pub(super) fn exp2(value: f32) -> f32 {
    /// Far beyond any image, and within what an `f32`'s exponent holds.
    const LIMIT: f32 = 100.0;
    /// The first terms of the Taylor series.
    const SERIES: [f32; 3] = [std::f32::consts::LN_2, 0.240_226_5, 0.055_504_1];
    let value = lesser(greater(value, -LIMIT), LIMIT);
    let exponent = round(value + EXPONENT_BIAS as f32);
    let x = value - (exponent as i32 - EXPONENT_BIAS) as f32;
    f32::from_bits(exponent << MANTISSA_BITS)
        * (1.0 + x * (SERIES[0] + x * (SERIES[1] + x * SERIES[2])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_are_as_close_as_they_claim() {
        for value in (1..4000).map(|step| step as f32 / 1000.0) {
            assert!((log2(value) - value.log2()).abs() < 2e-4, "{value}");
            assert!(
                (exp2(-value) / (-value).exp2() - 1.0).abs() < 1e-3,
                "{value}"
            );
        }
    }

    #[test]
    fn four_bytes_interpolate_as_each_does_alone() {
        for (a, b) in [
            ([0, 255, 7, 255], [255, 0, 200, 255]),
            ([255, 1, 0, 9], [0, 2, 0, 8]),
        ] {
            for weight in 0..STEPS {
                let one = |lane: usize| {
                    (u32::from(a[lane]) * (STEPS - weight) + u32::from(b[lane]) * weight + 128)
                        / STEPS
                };
                let all = lerp_bytes(u32::from_le_bytes(a), u32::from_le_bytes(b), weight);
                assert_eq!(all.to_le_bytes().map(u32::from), [0, 1, 2, 3].map(one));
            }
        }
    }
}
