//! Blorb, as an archive and as a resource set.

use crate::common::{files, open, read_all};
use crate::writers;

const METADATA: &str = "<?xml version='1.0' encoding='UTF-8'?>
<ifindex version='1.0'><story>
  <identification><ifid>ZCODE-1-000000</ifid><format>zcode</format></identification>
  <bibliographic>
    <title>Fish &amp; Café</title><author>A. Writer</author>
    <description>One
       line.<br/> Two.</description>
  </bibliographic>
</story></ifindex>";

pub fn sample() -> Vec<u8> {
    writers::blorb(&[
        (Some(("Exec", 0)), "ZCOD", b"story"),
        (Some(("Pict", 1)), "PNG ", b"picture"),
        (None, "Fspc", b"\0\0\0\x01"),
        (Some(("Snd ", 3)), "FORM", b"AIFFsound"),
        (Some(("Data", 1)), "TEXT", b"text"),
        (None, "IFmd", METADATA.as_bytes()),
        (None, "RelN", b"\0\x07"),
    ])
}

#[test]
fn resources_are_members_and_an_aiff_keeps_its_header() {
    let expected = files([
        ("Exec/0", b"story"),
        ("Pict/1", b"picture"),
        ("Snd/3", b"FORM\0\0\0\x09AIFFsound"),
        ("Data/1", b"text"),
    ]);
    assert_eq!(read_all(&open(&sample()).unwrap()), expected);
}
