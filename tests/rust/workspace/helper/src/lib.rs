//! Called by the build script and the macro as well as by the program, whose call alone counts.
#[inline(never)]
pub fn shared() -> u32 {
    std::hint::black_box(7)
}
