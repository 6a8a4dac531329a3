//! Where one pass of a radix sort puts the records of each tile.

use crate::error::Result;
use crate::formats::Offsets;
use crate::kernels::primitives::digits::{
    self as kernel, BucketTile, SCANNED_DIGITS, STRETCH_TILES,
};
use crate::kernels::primitives::histogram::Digit;
use crate::kernels::primitives::pattern::NewOffsets;
use crate::runtime::{Buffer, Stream};

/// The runs of records that a pass sorts each by itself, cut into tiles.
pub(super) struct Buckets {
    records: usize,
    tile_size: usize,
    count: usize,
    /// Where there may be several.
    cuts: Option<(Buffer<i64>, Buffer<BucketTile>)>,
}

impl Buckets {
    /// All records as one bucket.
    pub(super) fn one(records: usize, tile_size: usize) -> Self {
        Self { records, tile_size, count: 1, cuts: None }
    }

    /// A bucket for each value of the keys' bits above their `low_bits`, up to that of `bound`.
    ///
    /// # Safety
    /// `keys` are those of these records. They ascend in those bits, and are below `bound`.
    pub(super) unsafe fn split(
        self,
        stream: Stream,
        keys: &Buffer<u32>,
        low_bits: usize,
        bound: usize,
    ) -> Result<Self> {
        let Self { records, tile_size, .. } = self;
        let split = Self { count: (bound >> low_bits) + 1, ..self };
        let (count, tile_count) = (split.count, split.tiles());
        if count == 1 {
            return Ok(split);
        }
        let mut starts = Buffer::new(stream, count + 1)?;
        let mut tiles = Buffer::new(stream, tile_count)?;
        // SAFETY: the threads cover each array, and the starts ascend as the keys do.
        unsafe {
            let launch = stream.threads(count + 1);
            kernel::find_buckets(launch, keys, records, low_bits, count, &mut starts)?;
            let (starts, launch) = (starts.view(), stream.threads(tile_count));
            let uncut = kernel::Buckets { starts, records, count, tile_size, ..Default::default() };
            kernel::cut_buckets(launch, uncut, tile_count, &mut tiles)?;
        }
        Ok(Self { cuts: Some((starts, tiles)), ..split })
    }

    pub(super) fn tiles(&self) -> usize {
        self.count + self.records / self.tile_size
    }

    /// Counts the digits. If they are the keys' low bits, `offsets` can get the place of each key.
    ///
    /// # Safety
    /// `keys` are those of these records.
    pub(super) unsafe fn count(
        &self,
        stream: Stream,
        keys: &Buffer<u32>,
        digit: Digit,
        offsets: Option<&mut Offsets>,
    ) -> Result<DigitCounts> {
        let (tiles, digits) = (self.tiles(), digit.mask as usize + 1);
        let stretches = tiles / STRETCH_TILES + 1;
        let mut counts = DigitCounts {
            digit,
            tiles,
            in_stretch: Buffer::grid(stream, tiles + 1, digits)?,
            stretches: Offsets::new(stream, stretches * digits, self.records)?,
            bases: Offsets::new(stream, self.count * digits, self.records)?,
        };
        let wanted = offsets.as_deref().map_or(0, Offsets::len);
        let offsets: NewOffsets<'_> = offsets.map(Into::into).unwrap_or_default();
        // SAFETY: the tiles cover the records, and every tile, stretch and bucket has its row.
        unsafe {
            kernel::count_digits(stream.groups(stretches), keys, self, &mut counts)?;
            kernel::scan_digits(stream.groups(digits.div_ceil(SCANNED_DIGITS)), &mut counts)?;
            kernel::place_digits(stream.groups(self.count), self, &mut counts, offsets, wanted)?;
        }
        Ok(counts)
    }
}

impl<'a> From<&'a Buckets> for kernel::Buckets<'a> {
    fn from(buckets: &'a Buckets) -> Self {
        let Buckets { records, tile_size, count, ref cuts } = *buckets;
        let views = cuts.as_ref().map(|(starts, tiles)| (starts.view(), tiles.view()));
        let (starts, tiles) = views.unwrap_or_default();
        Self { starts, tiles, records, count, tile_size }
    }
}

pub(super) struct DigitCounts {
    digit: Digit,
    tiles: usize,
    in_stretch: Buffer<u16>,
    stretches: Offsets,
    bases: Offsets,
}

impl<'a> From<&'a mut DigitCounts> for kernel::DigitCounts<'a> {
    fn from(counts: &'a mut DigitCounts) -> Self {
        Self {
            digit: counts.digit,
            tiles: counts.tiles,
            in_stretch: counts.in_stretch.view_mut(),
            stretches: (&mut counts.stretches).into(),
            bases: (&mut counts.bases).into(),
        }
    }
}
