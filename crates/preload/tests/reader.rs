//! The reader of traces on bytes that no library wrote.

use llvm_components_preload::{Access, Trace};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

/// The kinds are in the order of the format's.
const STARTED: u8 = 0;
const READ: u8 = 2;

/// A trace of one program with these records, each a process, a kind and some fields.
fn encoded(records: &[(u32, u8, Vec<u8>)]) -> Vec<u8> {
    let mut body = Vec::new();
    for (process, kind, fields) in records {
        body.extend((9 + fields.len() as u32).to_le_bytes());
        body.extend(process.to_le_bytes());
        body.push(*kind);
        body.extend(fields);
        body.resize(body.len().next_multiple_of(4), 0);
    }
    let header = [body.len() as u32, 0, 1, 0].map(u32::to_le_bytes);
    [header.as_flattened(), &body].concat()
}

fn sound() -> Vec<u8> {
    encoded(&[
        (0, STARTED, b"/in\0cat\0/bin/cat\0cat\0a\0".to_vec()),
        (0, READ, b"/in\0a\0".to_vec()),
    ])
}

/// Whatever comes out can be used without a further check.
fn check(bytes: &[u8]) {
    let trace = Trace::parse(bytes, 1);
    for event in &trace.events {
        assert!(event.process < trace.processes.len() && event.path.starts_with(b"/"));
    }
    if trace.gap.is_none() {
        assert!(trace.processes.len() == 1 || bytes[4..8] != [0; 4]);
        assert!(
            trace
                .processes
                .iter()
                .all(|process| process.program.starts_with(b"/"))
        );
    }
}

#[test]
fn a_trace_that_is_cut_anywhere_is_known_to_be_incomplete() {
    let bytes = sound();
    let trace = Trace::parse(&bytes, 1);
    assert_eq!(trace.gap, None);
    assert_eq!(
        (&trace.events[0].access, &*trace.events[0].path),
        (&Access::Read, &b"/in/a"[..])
    );
    assert!(Trace::parse(&bytes, 2).gap.is_some());
    for length in 0..bytes.len() {
        assert!(Trace::parse(&bytes[..length], 1).gap.is_some(), "{length}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_can_be_read(bytes in prop::collection::vec(any::<u8>(), 0..200)) {
        check(&bytes);
    }

    #[test]
    fn a_damaged_trace_can_be_read(edits in prop::collection::vec((any::<Index>(), any::<u8>()), 1..6)) {
        let mut bytes = sound();
        for (position, byte) in edits {
            *position.get_mut(&mut bytes) = byte;
        }
        check(&bytes);
    }

    #[test]
    fn any_records_can_be_read(
        records in prop::collection::vec((0..2_u32, 0..28_u8, "[/a.\\x00]{0,12}"), 0..8),
    ) {
        let records: Vec<_> = records.into_iter().map(|(process, kind, text)| (process, kind, text.into_bytes())).collect();
        check(&encoded(&records));
    }
}
