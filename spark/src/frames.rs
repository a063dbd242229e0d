//! A parcel in a pipe, a file or a socket: a head as `HEAD` in the driver has it, and then its bytes.

use std::io::{self, BufRead, Write};

use samovar_engine::spread::{Order, Parcel};

/// The channel of a task's ticket on its way in, and of its account on the way out.
pub const OWN: u32 = i32::MAX as u32;

const HEAD_BYTES: usize = 28;

/// A parcel without its bytes, and their count. All numbers are big-endian, so that keys order as their bytes do.
pub fn read_head(from: &mut impl BufRead) -> io::Result<Option<(Parcel, u64)>> {
    if from.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut head = [0; HEAD_BYTES];
    from.read_exact(&mut head)?;
    let number =
        |bytes: std::ops::Range<usize>| head[bytes].iter().fold(0, |number, byte| number << 8 | u64::from(*byte));
    let order = Order { task: number(8..12) as u32, number: number(12..20) };
    Ok(Some((
        Parcel { channel: number(0..4) as u32, bucket: number(4..8) as u32, order, bytes: Vec::new() },
        number(20..28),
    )))
}

pub fn read_bytes(from: &mut impl BufRead, head: Parcel, len: u64) -> io::Result<Parcel> {
    let mut bytes = vec![0; len as usize];
    from.read_exact(&mut bytes).map(|()| Parcel { bytes, ..head })
}

pub fn write(parcel: &Parcel, to: &mut impl Write) -> io::Result<()> {
    let Parcel { channel, bucket, order, bytes } = parcel;
    let small = [channel, bucket, &order.task].map(|number| number.to_be_bytes());
    let large = [order.number, bytes.len() as u64].map(u64::to_be_bytes);
    to.write_all(&[small.as_flattened(), large.as_flattened()].concat())?;
    to.write_all(bytes)
}
