//! Looks ahead into Parquet's Thrift structs, for what the library would believe: sizes of pages and depths of schemas.

const I32: u8 = 5;
const LIST: u8 = 9;
const STRUCT: u8 = 12;

/// No struct of a schema holds others deeper than this.
const MAX_STRUCTS: usize = 16;

/// A page's size unpacked, and packed. Its header starts with its kind and these two.
pub fn page_sizes(header: &[u8]) -> Option<(u64, u64)> {
    let (mut thrift, mut id) = (Thrift(header), 0);
    let mut field = |expected| {
        (thrift.field(&mut id)? == I32 && id == expected).then_some(())?;
        u64::try_from(thrift.integer()?).ok()
    };
    field(1)?;
    Some((field(2)?, field(3)?))
}

/// How deep the groups of a footer's schema nest. It lists them depth first, each with its count of children.
pub fn schema_depth(footer: &[u8]) -> Option<usize> {
    const SCHEMA: i64 = 2;
    const CHILDREN: i64 = 5;
    let (mut thrift, mut id) = (Thrift(footer), 0);
    loop {
        match thrift.field(&mut id)? {
            LIST if id == SCHEMA => break,
            kind => thrift.skip(kind, MAX_STRUCTS)?,
        }
    }
    let (mut awaited, mut deepest) = (Vec::<i64>::new(), 0);
    for _ in 0..thrift.list()?.0 {
        while awaited.pop_if(|children| *children == 0).is_some() {}
        awaited.last_mut().into_iter().for_each(|children| *children -= 1);
        let (mut id, mut children) = (0, 0);
        while let kind @ 1.. = thrift.field(&mut id)? {
            if id == CHILDREN { children = thrift.integer()? } else { thrift.skip(kind, MAX_STRUCTS)? }
        }
        awaited.extend((children > 0).then_some(children));
        deepest = deepest.max(awaited.len());
    }
    Some(deepest)
}

/// What is left of bytes in the compact protocol. `None` is a damage.
struct Thrift<'a>(&'a [u8]);

impl Thrift<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn unsigned(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 127) << shift;
            if byte < 128 {
                return Some(value);
            }
        }
        None
    }

    fn integer(&mut self) -> Option<i64> {
        self.unsigned().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// The kind of the next field, or 0 at the end of a struct. `id` goes from the last field's to this one's.
    fn field(&mut self, id: &mut i64) -> Option<u8> {
        let byte = self.byte()?;
        *id = if byte >> 4 == 0 && byte != 0 { self.integer()? } else { id.checked_add((byte >> 4).into())? };
        Some(byte & 15)
    }

    /// The count and the kind of the items.
    fn list(&mut self) -> Option<(u64, u8)> {
        let byte = self.byte()?;
        Some((if byte >> 4 == 15 { self.unsigned()? } else { (byte >> 4).into() }, byte & 15))
    }

    fn skip(&mut self, kind: u8, depth: usize) -> Option<()> {
        let depth = depth.checked_sub(1)?;
        let len = match kind {
            // A field's kind is also its truth value.
            1 | 2 => 0,
            3 => 1,
            4..=6 => self.unsigned().map(|_| 0)?,
            7 => 8,
            8 => self.unsigned()?,
            LIST => {
                let (count, kind) = self.list()?;
                return (0..count).try_for_each(|_| self.skip(kind.max(3), depth));
            }
            STRUCT => {
                while let kind @ 1.. = self.field(&mut 0)? {
                    self.skip(kind, depth)?;
                }
                0
            }
            _ => return None,
        };
        self.0.split_off(..usize::try_from(len).ok()?).map(drop)
    }
}
