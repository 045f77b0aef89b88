//! The top level of LLVM's bitstream container, after "LLVM Bitcode File Format".
//!
//! A file is a list of blocks, each of which states its length. So the module itself is skipped
//! without being parsed. Every function gives `None` for data that is cut short or garbled.

const MAGIC: &[u8] = b"BC\xc0\xde";

/// Apple's targets put a header with this magic before the bitstream.
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

// These are the ids that every block starts its entries with.
pub(crate) const ENTER_SUBBLOCK: u64 = 1;
pub(crate) const DEFINE_ABBREVIATION: u64 = 2;
pub(crate) const FIRST_ABBREVIATION: u64 = 4;

const BLOB_ENCODING: u64 = 5;

/// The smallest block has two words of header and one of content.
const MIN_BLOCK_SIZE: usize = 12;

pub(crate) struct Block<'a> {
    pub id: u64,
    /// The width in bits of the id that starts each entry.
    pub entry_width: u32,
    pub content: &'a [u8],
}

pub(crate) fn is_bitcode(start: &[u8]) -> bool {
    start.starts_with(MAGIC) || start.starts_with(WRAPPER_MAGIC)
}

/// The little-endian word of 32 bits at a byte offset.
pub(crate) fn word_at(bytes: &[u8], offset: usize) -> Option<usize> {
    let word = bytes.get(offset..)?.first_chunk()?;
    Some(u32::from_le_bytes(*word) as usize)
}

pub(crate) fn top_level_blocks(file: &[u8]) -> Option<Vec<Block<'_>>> {
    let mut stream = file;
    if file.starts_with(WRAPPER_MAGIC) {
        let offset = word_at(file, 8)?;
        let size = word_at(file, 12)?;
        stream = file.get(offset..)?.get(..size)?;
    }
    let mut rest = stream.strip_prefix(MAGIC)?;
    let mut blocks = Vec::new();
    while !is_padding(rest) {
        let mut bits = Bits::new(rest);
        if bits.fixed(2)? != ENTER_SUBBLOCK {
            return None;
        }
        let id = bits.variable(8)?;
        let entry_width = u32::try_from(bits.variable(4)?).ok()?;
        let (length, after_header) = bits.aligned_rest()?.split_first_chunk()?;
        let size = (u32::from_le_bytes(*length) as usize).checked_mul(4)?;
        let (content, after_block) = after_header.split_at_checked(size)?;
        blocks.push(Block {
            id,
            entry_width,
            content,
        });
        rest = after_block;
    }
    Some(blocks)
}

/// Apple's archiver pads a member with line breaks, and others pad with zeros.
fn is_padding(rest: &[u8]) -> bool {
    rest.len() < MIN_BLOCK_SIZE && rest.iter().all(|&byte| byte == 0 || byte == b'\n')
}

impl<'a> Block<'a> {
    /// The bytes of a block that holds one record with a blob, as the symbol table and the string
    /// table do. It first defines an abbreviation of a literal code and a blob, and then uses it.
    pub fn blob(&self) -> Option<&'a [u8]> {
        let mut bits = Bits::new(self.content);
        let defines_two_operands =
            bits.fixed(self.entry_width)? == DEFINE_ABBREVIATION && bits.variable(5)? == 2;
        let first_is_literal = bits.fixed(1)? == 1;
        let _record_code = bits.variable(8)?;
        let second_is_blob = bits.fixed(1)? == 0 && bits.fixed(3)? == BLOB_ENCODING;
        let uses_it = bits.fixed(self.entry_width)? == FIRST_ABBREVIATION;
        if !(defines_two_operands && first_is_literal && second_is_blob && uses_it) {
            return None;
        }
        let length = usize::try_from(bits.variable(6)?).ok()?;
        bits.aligned_rest()?.get(..length)
    }
}

/// Reads numbers from bytes whose least significant bit comes first.
pub(crate) struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    pub fn fixed(&mut self, width: u32) -> Option<u64> {
        let mut value = 0;
        for shift in 0..width {
            let bit = self.bytes.get(self.position / 8)? >> (self.position % 8) & 1;
            value |= u64::from(bit).checked_shl(shift)?;
            self.position += 1;
        }
        Some(value)
    }

    /// A number in chunks of `width` bits. The top bit of each says that another follows.
    pub fn variable(&mut self, width: u32) -> Option<u64> {
        let mut value = 0;
        let mut shift = 0;
        loop {
            value |= self.fixed(width - 1)?.checked_shl(shift)?;
            shift += width - 1;
            if self.fixed(1)? == 0 {
                return Some(value);
            }
        }
    }

    /// Goes to the next whole word, and then that many further.
    pub fn skip_words(&mut self, count: u64) -> Option<()> {
        let word = self
            .position
            .div_ceil(32)
            .checked_add(usize::try_from(count).ok()?)?;
        self.position = word.checked_mul(32)?;
        Some(())
    }

    /// What follows, from the next whole word on.
    pub fn aligned_rest(&self) -> Option<&'a [u8]> {
        self.bytes.get(self.position.div_ceil(32) * 4..)
    }
}
