//! `--split-opt`.

mod front_ends;
mod library;
mod meaning;
mod random_libraries;
mod reruns;
