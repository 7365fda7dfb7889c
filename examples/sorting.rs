//! Each thread makes its own numbers, and then sorts them inside its marks.
//!
//!     rustc -O -g examples/sorting.rs
//!     shumai-exec -t 1,2,4 ./sorting

/// The markers, looked up by name. Run alone, the program finds none, and they do nothing.
mod shumai {
    use std::os::raw::{c_char, c_void};

    extern "C" {
        fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    }

    #[derive(Clone, Copy)]
    pub struct Markers {
        begin: Option<extern "C" fn()>,
        end: Option<extern "C" fn()>,
        add_ops: Option<extern "C" fn(u64)>,
    }

    impl Markers {
        pub fn find() -> Self {
            // SAFETY: the names end in NUL, the types are those of shumai.h, and a null pointer
            // is `None`.
            unsafe {
                let find = |name: &[u8]| dlsym(std::ptr::null_mut(), name.as_ptr().cast());
                Markers {
                    begin: std::mem::transmute(find(b"shumai_begin\0")),
                    end: std::mem::transmute(find(b"shumai_end\0")),
                    add_ops: std::mem::transmute(find(b"shumai_add_ops\0")),
                }
            }
        }

        /// Runs `work` as a window. It returns its number of operations.
        pub fn measure(self, work: impl FnOnce() -> u64) {
            self.begin.map(|begin| begin());
            let operations = work();
            self.end.map(|end| end());
            self.add_ops.map(|add_ops| add_ops(operations));
        }
    }
}

#[inline(never)]
fn random_numbers(mut state: u64, count: usize) -> Vec<u64> {
    let mut next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        state ^ state >> 32
    };
    (0..count).map(|_| next()).collect()
}

#[inline(never)]
fn sort_chunks(numbers: &mut [u64]) -> u64 {
    numbers.chunks_mut(100_000).for_each(|chunk| chunk.sort_unstable());
    numbers.len() as u64
}

fn main() {
    let markers = shumai::Markers::find();
    let threads = std::env::var("SHUMAI_THREAD_CNT").map_or(1, |text| text.parse().unwrap_or(1));
    std::thread::scope(|scope| {
        for seed in 0..threads {
            scope.spawn(move || {
                let mut numbers = random_numbers(seed, 8_000_000);
                markers.measure(|| sort_chunks(&mut numbers));
                assert!(numbers[0] <= numbers[1]);
            });
        }
    });
}
