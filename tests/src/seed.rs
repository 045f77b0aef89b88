//! Makes property tests repeatable.

use proptest::test_runner::{Config, RngSeed};

/// That many cases from a fixed seed. `PROPTEST_RNG_SEED` picks another.
pub fn seeded(cases: u32, seed: u64) -> Config {
    let mut config = Config::with_cases(cases);
    config.failure_persistence = None;
    // Each step runs whole builds.
    config.max_shrink_iters = 30;
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(seed);
    }
    config
}
