// Markers as a Rust program defines them: one window, with 77 operations.

// std::hint::black_box is newer than Debian's rustc.
#[inline(always)]
fn black_box(value: u64) -> u64 {
    unsafe { std::ptr::read_volatile(&value) }
}

#[no_mangle]
#[inline(never)]
pub extern "C" fn shumai_begin() {
    black_box(1);
}

#[inline(never)]
fn shumai_end() {
    black_box(2);
}

#[no_mangle]
#[inline(never)]
pub extern "C" fn shumai_add_ops(count: u64) {
    black_box(count);
}

#[inline(never)]
fn job(number: u64) -> u64 {
    assert!(number % 2 == 0);
    black_box(number)
}

fn main() {
    std::panic::set_hook(Box::new(|_| ()));
    shumai_begin();
    let failures = (0..10)
        .filter(|&number| std::panic::catch_unwind(|| job(black_box(number))).is_err())
        .count();
    shumai_add_ops(77);
    shumai_end();
    println!("failures={failures}");
}
