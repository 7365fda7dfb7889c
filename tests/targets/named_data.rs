// Cases for tests/unit/data_names.c. A size of 0 stands for a lock.
use std::sync::{atomic::AtomicU64, Arc, Mutex};

type Expectation = extern "C" fn(*const u8, usize, *const u8);

struct Shared {
    hits: [AtomicU64; 2],
    jobs: Mutex<u64>,
}

const fn shared() -> Shared {
    Shared { hits: [AtomicU64::new(0), AtomicU64::new(0)], jobs: Mutex::new(0) }
}

static STATE: Shared = shared();

fn address<T>(value: &T) -> *const u8 {
    value as *const T as *const u8
}

#[inline(never)]
fn work(expect: Expectation, state: Arc<Shared>) {
    expect(address(&state.jobs), 0, "named_data::Shared::jobs\0".as_ptr());
}

#[no_mangle]
pub extern "C" fn cases(expect: Expectation) {
    expect(address(&STATE.hits[1]), 8, "named_data::STATE.hits[1]\0".as_ptr());
    expect(address(&STATE.jobs), 0, "named_data::STATE.jobs\0".as_ptr());
    work(expect, Arc::new(shared()));
}
