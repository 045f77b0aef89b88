//! The records of one block of a bitstream, and the blocks inside it.

use super::bitstream::{Bits, Block, DEFINE_ABBREVIATION, ENTER_SUBBLOCK, FIRST_ABBREVIATION};

const END_BLOCK: u64 = 0;
const UNABBREVIATED: u64 = 3;

const BLOCK_INFO: u64 = 0;
const SET_BLOCK_ID: u64 = 1;

/// Only so many numbers of a record are kept. The first is its code.
const KEPT: usize = 256;

/// What each number of six bits stands for, where it is a letter.
const LETTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// How an abbreviation writes one number, or the rest of a record.
#[derive(Clone, Copy)]
enum Operand {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Letter,
    /// The next operand says how its items are written.
    Array,
    Blob,
}

#[derive(Default)]
pub(crate) struct Contents<'a> {
    /// Each starts with its code.
    pub records: Vec<Vec<u64>>,
    blocks: Vec<Block<'a>>,
    /// Each abbreviation that it defines, with the number of records before that.
    abbreviations: Vec<(usize, Vec<Operand>)>,
}

impl<'a> Contents<'a> {
    /// `None` if the block is cut short or garbled.
    pub fn of(block: &Block<'a>) -> Option<Self> {
        Self::with_abbreviations(block, Vec::new())
    }

    /// The records of the first block inside it with this id. There are none if it has no such block.
    pub fn records_of_inner(&self, id: u64) -> Option<Vec<Vec<u64>>> {
        let inner = |id| self.blocks.iter().find(|block| block.id == id);
        let Some(block) = inner(id) else {
            return Some(Vec::new());
        };
        // That block defines abbreviations for others. A record in it says for which.
        let mut given = Vec::new();
        if let Some(info) = inner(BLOCK_INFO) {
            let info = Self::of(info)?;
            for (records_before, operands) in info.abbreviations {
                let last = info.records[..records_before].last();
                if last.is_some_and(|record| *record == [SET_BLOCK_ID, id]) {
                    given.push(operands);
                }
            }
        }
        Some(Self::with_abbreviations(block, given)?.records)
    }

    fn with_abbreviations(block: &Block<'a>, mut known: Vec<Vec<Operand>>) -> Option<Self> {
        let mut bits = Bits::new(block.content);
        let mut contents = Self::default();
        loop {
            match bits.fixed(block.entry_width)? {
                END_BLOCK => return Some(contents),
                ENTER_SUBBLOCK => {
                    let id = bits.variable(8)?;
                    let entry_width = u32::try_from(bits.variable(4)?).ok()?;
                    bits.skip_words(0)?;
                    let length = bits.fixed(32)?;
                    let content = bits.aligned_rest()?;
                    contents.blocks.push(Block {
                        id,
                        entry_width,
                        content,
                    });
                    bits.skip_words(length)?;
                }
                DEFINE_ABBREVIATION => {
                    let operands = abbreviation(&mut bits)?;
                    contents
                        .abbreviations
                        .push((contents.records.len(), operands.clone()));
                    known.push(operands);
                }
                UNABBREVIATED => {
                    let operands = [Operand::Variable(6), Operand::Array, Operand::Variable(6)];
                    contents.records.push(record(&operands, &mut bits)?);
                }
                id => {
                    let operands = known.get(usize::try_from(id - FIRST_ABBREVIATION).ok()?)?;
                    contents.records.push(record(operands, &mut bits)?);
                }
            }
        }
    }
}

fn abbreviation(bits: &mut Bits) -> Option<Vec<Operand>> {
    let mut operands = Vec::new();
    for _ in 0..bits.variable(5)? {
        if bits.fixed(1)? == 1 {
            operands.push(Operand::Literal(bits.variable(8)?));
            continue;
        }
        operands.push(match bits.fixed(3)? {
            encoding @ (1 | 2) => match bits.variable(5)? {
                0 => Operand::Literal(0),
                width @ 1..=32 if encoding == 1 => Operand::Fixed(width as u32),
                width @ 2..=32 => Operand::Variable(width as u32),
                _ => return None,
            },
            3 => Operand::Array,
            4 => Operand::Letter,
            5 => Operand::Blob,
            _ => return None,
        });
    }
    Some(operands)
}

fn record(operands: &[Operand], bits: &mut Bits) -> Option<Vec<u64>> {
    let mut numbers = Vec::new();
    let mut operands = operands.iter();
    while let Some(&operand) = operands.next() {
        let (item, count) = match operand {
            Operand::Array => (*operands.next()?, bits.variable(6)?),
            Operand::Blob => {
                let length = bits.variable(6)?;
                bits.skip_words(length.div_ceil(4))?;
                continue;
            }
            _ => (operand, 1),
        };
        for _ in 0..count {
            let number = match item {
                Operand::Literal(number) if count == 1 => number,
                Operand::Fixed(width) => bits.fixed(width)?,
                Operand::Variable(width) => bits.variable(width)?,
                Operand::Letter => u64::from(LETTERS[bits.fixed(6)? as usize]),
                _ => return None,
            };
            if numbers.len() < KEPT {
                numbers.push(number);
            }
        }
    }
    Some(numbers)
}
