//! Lets plain loops use the vector instructions of the processor that they run on.

/// Runs `work` with the widest vector instructions that the processor has. Only what is inlined into it gains.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;

        #[target_feature(enable = "avx512bw,avx512cd,avx512dq,avx512vl,bmi2")]
        fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        #[target_feature(enable = "avx2,bmi2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }

        if has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl") && has!("bmi2") {
            // SAFETY: the processor has the features, as was just checked.
            return unsafe { with_avx512(work) };
        }
        if has!("avx2") && has!("bmi2") {
            // SAFETY: as above.
            return unsafe { with_avx2(work) };
        }
    }
    work()
}
