//! Where a kernel's `SHARED` declarations lie in the *arena*, the shared memory of one group.

use std::ops::Range;

use super::global::{GAP_BYTES, holds};
use super::source::SharedSite;

/// The most that a kernel may declare on NVIDIA. AMD allows more.
const LIMIT_BYTES: usize = 48 << 10;
/// Room for the limit, and for the gaps around 64 sites.
pub(super) const ARENA_BYTES: usize = LIMIT_BYTES + 66 * GAP_BYTES;

/// The sites that a launch has reached, in ascending order of their places.
#[derive(Default)]
pub(super) struct SharedLayout(Vec<(&'static SharedSite, usize)>);

impl SharedLayout {
    /// Where in the arena `site` is.
    pub(super) fn place(&mut self, site: &'static SharedSite) -> Result<usize, String> {
        if let Some(&(_, start)) = self.0.iter().find(|held| std::ptr::eq(held.0, site)) {
            return Ok(start);
        }
        let end = self.0.last().map_or(0, |(last, start)| start + last.bytes);
        let start = end.next_multiple_of(size_of::<u128>()) + GAP_BYTES;
        let total = site.bytes + self.0.iter().map(|held| held.0.bytes).sum::<usize>();
        if total > LIMIT_BYTES || start + site.bytes > ARENA_BYTES {
            return Err(format!("no room for {site}, which makes {total} bytes in all"));
        }
        self.0.push((site, start));
        Ok(start)
    }

    /// Whether `bytes` of the arena are inside one site.
    #[inline]
    pub(super) fn holds(&self, bytes: &Range<usize>) -> bool {
        self.0.iter().any(|&(site, start)| holds(&(start..start + site.bytes), bytes))
    }

    /// Where a `byte` of the arena is, for an error.
    #[cold]
    pub(super) fn locate(&self, byte: usize) -> String {
        match self.0.iter().rfind(|(_, start)| start - GAP_BYTES / 2 <= byte) {
            Some((site, start)) => {
                let offset = byte.wrapping_sub(*start).cast_signed();
                format!("at byte {offset} of {} in {site}", site.bytes)
            }
            None => "in shared memory".into(),
        }
    }
}
