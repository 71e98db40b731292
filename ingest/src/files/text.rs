//! Bytes as text. chardetng decides the encoding, unless a byte order mark gives it.

use std::{
    borrow::Cow,
    cell::Cell,
    io::{self, Cursor, Read},
};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// How much the detector sees, from the first byte that is not ASCII. It is too slow to see a whole log.
const EVIDENCE_BYTES: usize = 16 << 10;

fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    let evidence = &bytes[..bytes.len().min(Encoding::ascii_valid_up_to(bytes) + EVIDENCE_BYTES)];
    // The detector would say the same of valid UTF-8, but takes longer over a small file than reading it does.
    let utf8 = str::from_utf8(evidence).is_ok().then_some(encoding_rs::UTF_8);
    Encoding::for_bom(bytes).map(|(encoding, _)| encoding).or(utf8).unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(evidence, false);
        // It takes a country for close calls. Without one it reads "Château" as Baltic, and hiragana as Cyrillic.
        let has_hiragana = evidence.windows(4).any(|letters| matches!(letters, [0x82, 0x9f..=0xf1, 0x82, 0x9f..=0xf1]));
        detector.guess(Some(if has_hiragana { b"jp" } else { b"fr" }), Utf8Detection::Allow)
    })
}

pub fn whole_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_of(bytes).decode(bytes).0
}

/// A stream as UTF-8. ASCII is the same in every candidate, so the choice waits for the first other byte.
pub struct Utf8<'s> {
    pub stream: Box<dyn Read + 's>,
    pub encoding: &'s Cell<Option<&'static Encoding>>,
}

impl Read for Utf8<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        if self.encoding.get().is_some() || buffer[..length].is_ascii() {
            return Ok(length);
        }
        let (mut start, mut rest) =
            (buffer[..length].to_vec(), std::mem::replace(&mut self.stream, Box::new(io::empty())));
        rest.by_ref().take(EVIDENCE_BYTES as u64).read_to_end(&mut start)?;
        self.encoding.set(Some(encoding_of(&start)));
        let bytes = Cursor::new(start).chain(rest);
        self.stream = Box::new(DecodeReaderBytesBuilder::new().encoding(self.encoding.get()).build(bytes));
        self.stream.read(buffer)
    }
}
