//! The two operations that the vector scanner needs of a processor, for each kind of processor.

use std::mem::MaybeUninit;

use super::Tape;
use super::vector::{self, Marks};

pub trait Lanes: Copy {
    /// A bit for each byte of the block that is `byte`, from the lowest.
    fn equal(self, block: &[u8; 64], byte: u8) -> u64;

    /// Writes `base` plus the position of each set bit to the first slots, and anything to the others.
    #[inline(always)]
    fn write_offsets(self, mut bits: u64, base: u32, slots: &mut [MaybeUninit<u32>; 64]) {
        // Writing whole groups, needed or not, spares a branch for each bit that no processor could predict.
        for (index, group) in slots.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            if index >= 3 && bits == 0 {
                break;
            }
            for slot in group {
                slot.write(base + bits.trailing_zeros());
                bits &= bits.wrapping_sub(1);
            }
        }
    }

    /// Appends the offset of each set bit, for blocks that start at `base`.
    #[inline(always)]
    fn push_offsets(self, blocks: &[u64], mut base: u32, offsets: &mut Vec<u32>) {
        offsets.reserve(blocks.len() * 64);
        let (slots, mut count) = (offsets.spare_capacity_mut(), 0);
        for &bits in blocks {
            self.write_offsets(
                bits,
                base,
                slots[count..].first_chunk_mut().expect("64 slots are reserved for each block"),
            );
            count += bits.count_ones() as usize;
            base += 64;
        }
        // SAFETY: each block wrote a slot for each of its bits, right after those of the block before.
        unsafe { offsets.set_len(offsets.len() + count) };
    }
}

/// A kind of [`Lanes`] that this processor has.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    Portable,
}

impl Kind {
    /// The fastest comes first.
    pub fn available() -> impl Iterator<Item = Self> {
        let kinds = [
            #[cfg(target_arch = "x86_64")]
            x86::Avx512::detect().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            x86::Avx2::detect().map(Self::Avx2),
            Some(Self::Portable),
        ];
        kinds.into_iter().flatten()
    }

    pub fn best() -> Self {
        Self::available().next().unwrap_or(Self::Portable)
    }
}

/// [`vector::plain_records`], compiled for `kind`.
pub fn plain_records(kind: Kind, marks: Marks, text: &[u8], tape: &mut Tape) -> Option<usize> {
    match kind {
        // SAFETY: the value exists only if the processor has the features.
        #[cfg(target_arch = "x86_64")]
        Kind::Avx512(lanes) => unsafe { lanes.plain_records(marks, text, tape) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Kind::Avx2(lanes) => unsafe { lanes.plain_records(marks, text, tape) },
        Kind::Portable => vector::plain_records(Portable, marks, text, tape),
    }
}

/// Eight bytes at a time, in ordinary registers.
#[derive(Clone, Copy)]
struct Portable;

impl Lanes for Portable {
    #[inline(always)]
    fn equal(self, block: &[u8; 64], byte: u8) -> u64 {
        const LOW: u64 = u64::from_ne_bytes([0x7F; 8]);
        block.as_chunks::<8>().0.iter().rev().fold(0, |bits, word| {
            let differences = u64::from_le_bytes(*word) ^ u64::from_ne_bytes([byte; 8]);
            let high_bit_if_same = !(((differences & LOW) + LOW) | differences | LOW);
            bits << 8 | high_bit_if_same.wrapping_mul(0x0002_0408_1020_4081) >> 56
        })
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Lanes, Marks, MaybeUninit, Tape, vector};

    /// Proof that the processor has AVX2 and the bit instructions that came with it.
    #[derive(Clone, Copy, Debug)]
    pub struct Avx2(());

    impl Avx2 {
        pub fn detect() -> Option<Self> {
            let vectors = is_x86_feature_detected!("avx2");
            (vectors && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("popcnt")).then_some(Self(()))
        }

        #[target_feature(enable = "avx2,bmi1,popcnt")]
        pub fn plain_records(self, marks: Marks, text: &[u8], tape: &mut Tape) -> Option<usize> {
            vector::plain_records(self, marks, text, tape)
        }
    }

    impl Lanes for Avx2 {
        #[inline(always)]
        fn equal(self, block: &[u8; 64], byte: u8) -> u64 {
            // SAFETY: `self` proves the features, and the two loads cover just the block.
            unsafe {
                let (halves, wanted) = (block.as_ptr().cast::<__m256i>(), _mm256_set1_epi8(byte as i8));
                let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), wanted));
                let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves.add(1)), wanted));
                u64::from(low as u32) | u64::from(high as u32) << 32
            }
        }

        #[inline(always)]
        fn write_offsets(self, bits: u64, base: u32, slots: &mut [MaybeUninit<u32>; 64]) {
            // SAFETY: `self` proves the features. Each of the eight rounds writes 8 slots and moves on by at most 8.
            unsafe {
                let (mut slot, mut base) = (slots.as_mut_ptr(), _mm256_set1_epi32(base as i32));
                for byte in bits.to_le_bytes() {
                    let positions = _mm256_loadu_si256(SET_BITS.0[usize::from(byte)].as_ptr().cast());
                    _mm256_storeu_si256(slot.cast(), _mm256_add_epi32(positions, base));
                    slot = slot.add(byte.count_ones() as usize);
                    base = _mm256_add_epi32(base, _mm256_set1_epi32(8));
                }
            }
        }
    }

    #[repr(align(32))]
    struct SetBits([[u32; 8]; 256]);

    /// The positions of the set bits of each byte.
    static SET_BITS: SetBits = {
        let (mut table, mut index) = ([[0; 8]; 256], 0usize);
        while index < 256 * 8 {
            let (byte, bit) = (index / 8, index % 8);
            if byte >> bit & 1 == 1 {
                table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u32;
            }
            index += 1;
        }
        SetBits(table)
    };

    static POSITIONS: [u8; 64] = {
        let (mut positions, mut position) = ([0; 64], 0);
        while position < 64 {
            positions[position] = position as u8;
            position += 1;
        }
        positions
    };

    /// Proof that the processor also has AVX-512 with byte compression.
    #[derive(Clone, Copy, Debug)]
    pub struct Avx512(());

    impl Avx512 {
        pub fn detect() -> Option<Self> {
            let wide = is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vbmi2");
            (wide && is_x86_feature_detected!("avx512vpopcntdq") && Avx2::detect().is_some()).then_some(Self(()))
        }

        #[target_feature(enable = "avx512bw,avx512vbmi2,avx512vpopcntdq,bmi1,popcnt")]
        pub fn plain_records(self, marks: Marks, text: &[u8], tape: &mut Tape) -> Option<usize> {
            vector::plain_records(self, marks, text, tape)
        }
    }

    impl Lanes for Avx512 {
        #[inline(always)]
        fn equal(self, block: &[u8; 64], byte: u8) -> u64 {
            // SAFETY: `self` proves the features, and the load covers just the block.
            unsafe { _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block.as_ptr().cast()), _mm512_set1_epi8(byte as i8)) }
        }

        #[inline(always)]
        fn write_offsets(self, bits: u64, base: u32, slots: &mut [MaybeUninit<u32>; 64]) {
            let count = bits.count_ones() as usize;
            // SAFETY: `self` proves the features. Each round writes the next 16 of the 64 slots.
            unsafe {
                let mut packed = _mm512_maskz_compress_epi8(bits, _mm512_loadu_si512(POSITIONS.as_ptr().cast()));
                for round in 0..4 {
                    let group = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed));
                    let offsets = _mm512_add_epi32(group, _mm512_set1_epi32(base as i32));
                    _mm512_storeu_si512(slots.as_mut_ptr().add(round * 16).cast(), offsets);
                    if count <= round * 16 + 16 {
                        break;
                    }
                    packed = _mm512_alignr_epi32(packed, packed, 4);
                }
            }
        }
    }
}
