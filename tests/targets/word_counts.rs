// Counts words in a map; the argument is the number of rounds, of about 10 ms each.
use std::collections::BTreeMap;

mod counting {
    use super::BTreeMap;

    #[inline(always)]
    fn word(number: u64) -> String {
        format!("w{}", number * 7919 % 5003)
    }

    #[inline(never)]
    pub fn count(words: &mut BTreeMap<String, u64>) {
        for number in 0..100_000 {
            *words.entry(word(number)).or_insert(0) += 1;
        }
    }
}

fn main() {
    let rounds: u32 = std::env::args().nth(1).unwrap().parse().unwrap();
    let mut words = BTreeMap::new();
    for _ in 0..rounds {
        counting::count(&mut words);
    }
    println!("{}", words.len());
}
