//! The blend formulas, on one vector of channel values. They are part of the plan format.
//!
//! Integers are widened by splitting a vector into its even and odd values, which needs no
//! shuffle. No formula uses a fused multiply-add, since only some levels have one.

use fearless_simd::prelude::*;

use super::vector::WIDEST;

/// A weight for each even and each odd value of a vector, as [`Arithmetic::weight`] encodes them.
pub(super) type Weights<S> = [<S as Simd>::u8s; 2];

pub(super) trait Arithmetic: Sized {
    /// Encodes a weight from 0 to 1, repeated to fill 32 bits.
    fn weight(weight: f32) -> u32;

    /// `a + (b − a) · weight`.
    fn lerp<S: Simd>(simd: S, a: S::u8s, b: S::u8s, weights: Weights<S>) -> S::u8s;

    /// The function `image · (1 − alpha + alpha · min(patch / white, 1))`.
    fn transmit<S: Simd>(simd: S, alpha: f32, white: f32) -> impl Fn(S::u8s, S::u8s) -> S::u8s;

    /// Sets the weight of a vector's `index`th value, in the bytes of [`Weights`].
    #[inline(always)]
    fn put_weight(weights: &mut [[u8; WIDEST]], index: usize, weight: f32) {
        // An `f32` is not widened, so it has no even and odd halves.
        let (halves, bytes) = if size_of::<Self>() == 4 {
            (1, 4)
        } else {
            (2, 2 * size_of::<Self>())
        };
        weights[index % halves][index / halves * bytes..][..bytes]
            .copy_from_slice(&Self::weight(weight).to_ne_bytes()[..bytes]);
    }

    /// [`lerp`](Self::lerp) with one weight for all values.
    #[inline(always)]
    fn mixer<S: Simd>(simd: S, weight: f32) -> impl Fn(S::u8s, S::u8s) -> S::u8s {
        let weights = [S::u32s::splat(simd, Self::weight(weight)).to_bytes(); 2];
        #[inline(always)]
        move |a, b| Self::lerp(simd, a, b, weights)
    }
}

impl Arithmetic for u8 {
    /// An odd number of 32,768ths: no product then lies halfway, so rounding has no bias.
    #[inline(always)]
    fn weight(weight: f32) -> u32 {
        (((weight * 32_768.0) as u32).min(32_767) | 1) * 0x0001_0001
    }

    #[inline(always)]
    fn lerp<S: Simd>(simd: S, a: S::u8s, b: S::u8s, weights: Weights<S>) -> S::u8s {
        let a = split_u8::<S>(a);
        let b = split_u8::<S>(b);
        let even = a[0] + multiply_q15(simd, b[0] - a[0], weights[0].bitcast());
        let odd = a[1] + multiply_q15(simd, b[1] - a[1], weights[1].bitcast());
        (even | (odd << 8)).to_bytes()
    }

    #[inline(always)]
    fn mixer<S: Simd>(simd: S, weight: f32) -> impl Fn(S::u8s, S::u8s) -> S::u8s {
        const HALF: i16 = 1 << 14;
        // As nothing lies halfway, starting from the nearer of the two gives the same result.
        let weight = Self::weight(weight) as i16;
        let from_b = weight > HALF;
        let lesser = S::i16s::splat(
            simd,
            if from_b {
                HALF - (weight - HALF)
            } else {
                weight
            },
        );
        #[inline(always)]
        move |a, b| match from_b {
            true => lerp_up_to_half(simd, b, a, lesser),
            false => lerp_up_to_half(simd, a, b, lesser),
        }
    }

    #[inline(always)]
    fn transmit<S: Simd>(simd: S, alpha: f32, white: f32) -> impl Fn(S::u8s, S::u8s) -> S::u8s {
        // Stretch the patch's darkness over 15 bits, then scale it to a loss in 16,384ths.
        let stretch = 32_767 / white as i16;
        let gain = S::i16s::splat(
            simd,
            (alpha * 16_384.0 * 32_768.0 / (white * f32::from(stretch)) + 0.5) as i16,
        );
        let white = S::u8s::splat(simd, white as u8);
        #[inline(always)]
        move |image, patch| {
            let image = split_u8::<S>(image);
            let dark = split_u8::<S>(white.saturating_sub(patch));
            let even = image[0]
                - multiply_q15(
                    simd,
                    image[0] + image[0],
                    multiply_q15(simd, dark[0] * stretch, gain),
                );
            let odd = image[1]
                - multiply_q15(
                    simd,
                    image[1] + image[1],
                    multiply_q15(simd, dark[1] * stretch, gain),
                );
            (even | (odd << 8)).to_bytes()
        }
    }
}

impl Arithmetic for u16 {
    #[inline(always)]
    fn weight(weight: f32) -> u32 {
        weight.to_bits()
    }

    #[inline(always)]
    fn lerp<S: Simd>(_: S, a: S::u8s, b: S::u8s, weights: Weights<S>) -> S::u8s {
        let a = split_u16::<S>(a);
        let b = split_u16::<S>(b);
        let even = a[0] + (b[0] - a[0]) * weights[0].bitcast::<S::f32s>();
        let odd = a[1] + (b[1] - a[1]) * weights[1].bitcast::<S::f32s>();
        join_u16::<S>(even, odd)
    }

    #[inline(always)]
    fn transmit<S: Simd>(simd: S, alpha: f32, white: f32) -> impl Fn(S::u8s, S::u8s) -> S::u8s {
        let gain = alpha / white;
        let white = S::u16s::splat(simd, white as u16);
        #[inline(always)]
        move |image, patch| {
            let dark = split_u16::<S>(white.saturating_sub(patch.bitcast::<S::u16s>()).to_bytes());
            let image = split_u16::<S>(image);
            let loss = |half: usize| (image[half] - WHOLE) * ((dark[half] - WHOLE) * gain);
            join_u16::<S>(image[0] - loss(0), image[1] - loss(1))
        }
    }
}

impl Arithmetic for f32 {
    #[inline(always)]
    fn weight(weight: f32) -> u32 {
        weight.to_bits()
    }

    #[inline(always)]
    fn lerp<S: Simd>(simd: S, a: S::u8s, b: S::u8s, weights: Weights<S>) -> S::u8s {
        let weight: S::f32s = weights[0].bitcast();
        (a.bitcast::<S::f32s>() * (S::f32s::splat(simd, 1.0) - weight)
            + b.bitcast::<S::f32s>() * weight)
            .to_bytes()
    }

    #[inline(always)]
    fn transmit<S: Simd>(simd: S, alpha: f32, white: f32) -> impl Fn(S::u8s, S::u8s) -> S::u8s {
        let [gain, white, zero, one] =
            [alpha / white, white, 0.0, 1.0].map(|value| S::f32s::splat(simd, value));
        #[inline(always)]
        move |image, patch| {
            let dark = (white - patch.bitcast::<S::f32s>())
                .max_precise(zero)
                .min(white);
            (image.bitcast::<S::f32s>() * (one - dark * gain)).to_bytes()
        }
    }
}

/// With a weight below a half, a value's move fits a signed byte. That saves x86 a third of its
/// instructions.
#[inline(always)]
fn lerp_up_to_half<S: Simd>(simd: S, a: S::u8s, b: S::u8s, weight: S::i16s) -> S::u8s {
    #[cfg(target_arch = "x86_64")]
    {
        use core::arch::x86_64::*;
        use fearless_simd::{Level, kernel, u8x32, u8x64};

        macro_rules! use_instructions {
            ($level:ident, $bytes:ident, [$splat:ident, $low:ident, $high:ident, $add_pairs:ident, $scale:ident, $pack:ident, $add:ident]) => {
                if let Level::$level(token) = simd.level() {
                    kernel!(
                        #[inline(always)]
                        fn lerp(
                            token: $level,
                            vectors: [&[u8]; 3],
                        ) -> $bytes<fearless_simd::$level> {
                            let a = $bytes::from_slice(token, vectors[0]).into();
                            let b = $bytes::from_slice(token, vectors[1]).into();
                            let weight = $bytes::from_slice(token, vectors[2]).into();
                            let minus_and_plus = $splat(i16::from_le_bytes([-1i8 as u8, 1]));
                            let low = $scale($add_pairs($low(a, b), minus_and_plus), weight);
                            let high = $scale($add_pairs($high(a, b), minus_and_plus), weight);
                            $add(a, $pack(low, high)).simd_into(token)
                        }
                    );
                    let weight = weight.to_bytes();
                    let mixed = lerp(token, [a.as_slice(), b.as_slice(), weight.as_slice()]);
                    return S::u8s::from_slice(simd, mixed.as_slice());
                }
            };
        }
        use_instructions!(
            Avx512,
            u8x64,
            [
                _mm512_set1_epi16,
                _mm512_unpacklo_epi8,
                _mm512_unpackhi_epi8,
                _mm512_maddubs_epi16,
                _mm512_mulhrs_epi16,
                _mm512_packs_epi16,
                _mm512_add_epi8
            ]
        );
        use_instructions!(
            Avx2,
            u8x32,
            [
                _mm256_set1_epi16,
                _mm256_unpacklo_epi8,
                _mm256_unpackhi_epi8,
                _mm256_maddubs_epi16,
                _mm256_mulhrs_epi16,
                _mm256_packs_epi16,
                _mm256_add_epi8
            ]
        );
    }
    u8::lerp(simd, a, b, [weight.to_bytes(); 2])
}

#[inline(always)]
pub(super) fn split_u8<S: Simd>(values: S::u8s) -> [S::i16s; 2] {
    let pairs: S::u16s = values.bitcast();
    [(pairs & 0xff).bitcast(), (pairs >> 8).bitcast()]
}

/// From here up an `f32` steps by 1, so its low bits are an integer and sums round to even.
const WHOLE: f32 = 12_582_912.0;

/// The even and the odd values, each plus [`WHOLE`].
#[inline(always)]
fn split_u16<S: Simd>(values: S::u8s) -> [S::f32s; 2] {
    let pairs: S::u32s = values.bitcast();
    [
        ((pairs & 0xffff) | WHOLE.to_bits()).bitcast(),
        ((pairs >> 16) | WHOLE.to_bits()).bitcast(),
    ]
}

#[inline(always)]
fn join_u16<S: Simd>(even: S::f32s, odd: S::f32s) -> S::u8s {
    ((even.bitcast::<S::u32s>() & 0xffff) | (odd.bitcast::<S::u32s>() << 16)).to_bytes()
}

/// `a · b / 2^15`, rounded. x86 has it as one instruction, which the compiler does not find alone.
#[inline(always)]
pub(super) fn multiply_q15<S: Simd>(simd: S, a: S::i16s, b: S::i16s) -> S::i16s {
    #[cfg(target_arch = "x86_64")]
    {
        use core::arch::x86_64::{_mm_mulhrs_epi16, _mm256_mulhrs_epi16, _mm512_mulhrs_epi16};
        use fearless_simd::{Level, i16x8, i16x16, i16x32, kernel};

        macro_rules! use_instruction {
            ($level:ident, $vector:ident, $instruction:ident) => {
                if let Level::$level(token) = simd.level() {
                    kernel!(
                        #[inline(always)]
                        fn multiply(
                            token: $level,
                            a: &[i16],
                            b: &[i16],
                        ) -> $vector<fearless_simd::$level> {
                            $instruction(
                                $vector::from_slice(token, a).into(),
                                $vector::from_slice(token, b).into(),
                            )
                            .simd_into(token)
                        }
                    );
                    return S::i16s::from_slice(
                        simd,
                        multiply(token, a.as_slice(), b.as_slice()).as_slice(),
                    );
                }
            };
        }
        use_instruction!(Avx512, i16x32, _mm512_mulhrs_epi16);
        use_instruction!(Avx2, i16x16, _mm256_mulhrs_epi16);
        use_instruction!(Sse4_2, i16x8, _mm_mulhrs_epi16);
    }
    S::i16s::from_fn(simd, |lane| {
        ((i32::from(a[lane]) * i32::from(b[lane]) + 0x4000) >> 15) as i16
    })
}
