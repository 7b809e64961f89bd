#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    repair_checksums(&mut bytes);
    ppfile_fuzz::exercise(&bytes);
});

/// The library checks the header's two checksums itself, which would stop nearly every input there.
fn repair_checksums(bytes: &mut [u8]) -> Option<()> {
    let (start, rest) = bytes.split_at_mut_checked(32)?;
    let offset = usize::try_from(u64::from_le_bytes(*start[12..].first_chunk()?)).ok()?;
    let len = usize::try_from(u64::from_le_bytes(*start[20..].first_chunk()?)).ok()?;
    let header_checksum = crc32fast::hash(rest.get(offset..)?.get(..len)?);
    start[28..].copy_from_slice(&header_checksum.to_le_bytes());
    let start_checksum = crc32fast::hash(&start[12..]);
    start[8..12].copy_from_slice(&start_checksum.to_le_bytes());
    Some(())
}
