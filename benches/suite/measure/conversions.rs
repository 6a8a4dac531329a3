//! The cases that turn one matrix on the device into another.

use gpusparse::{BlockShape, DeviceCsr, DeviceTriplets, HybWidth, Result, Scalar};

use super::{Measurement, Trial};
use crate::case::block_name;
use crate::check::{self, Fingerprint, Format};
use crate::cusparse::Outcome;
use crate::timer::{Queue, median_of_few};

impl<T: Scalar> Trial<'_, T> {
    fn conversion<R: Format>(
        &self,
        input_bytes: usize,
        call: impl Fn() -> Result<R>,
        check: impl FnOnce(&R) -> Outcome,
    ) -> Outcome<Measurement> {
        let (result, memory) = self.first_call(input_bytes, &call)?;
        self.input.check(|| check(&result))?;
        let floor_bytes = input_bytes + result.bytes();
        drop(result);
        self.measurement(floor_bytes, memory, || self.timer.device.sample(&call))
    }

    /// A conversion whose result is the input matrix in another format.
    pub fn convert<R: Format>(
        &self,
        from: &impl Format,
        call: impl Fn() -> Result<R>,
    ) -> Outcome<Measurement> {
        self.conversion(from.bytes(), call, |result| result.check_holds(self.input.fingerprint()))
    }

    /// A conversion to CSR that must store `entries` entries, zeros included.
    fn to_csr(
        &self,
        input_bytes: usize,
        entries: usize,
        call: impl Fn() -> Result<DeviceCsr<T>>,
    ) -> Outcome<Measurement> {
        self.conversion(input_bytes, call, |csr| {
            check::equal("number of entries", csr.nnz(), entries)?;
            csr.check_holds(self.input.fingerprint())
        })
    }

    pub fn expand_blocks(&self, block: BlockShape) -> Outcome<Measurement> {
        let blocks = self.input.csr.to_gebsr_with(block)?;
        self.to_csr(blocks.bytes(), blocks.nnz(), || blocks.to_csr())
    }

    pub fn expand_hyb(&self) -> Outcome<Measurement> {
        let hyb = self.input.csr.to_hyb(HybWidth::Mean)?;
        self.to_csr(hyb.bytes(), self.input.host.nnz(), || hyb.to_csr())
    }

    pub fn triplets(&self) -> Outcome<Measurement> {
        let (shape, host) = (self.input.host.shape(), self.input.triplets());
        let triplets = DeviceTriplets::upload(shape, &host.rows, &host.cols, &host.values)?;
        let entries = host.values.len();
        let bytes = entries * (2 * size_of::<i32>() + size_of::<T>());
        self.to_csr(bytes, entries, || triplets.to_csr())
    }

    /// A conversion that moves or drops each entry as `place` says.
    fn rearrangement(
        &self,
        call: impl Fn() -> Result<DeviceCsr<T>>,
        place: impl Fn(usize, usize, T) -> Option<(usize, usize)> + Sync,
    ) -> Outcome<Measurement> {
        self.conversion(self.input.csr.bytes(), call, |csr| {
            let expected = Fingerprint::of_host(&self.input.host, place);
            check::equal("number of entries", csr.nnz(), expected.non_zeros)?;
            csr.check_holds(expected)
        })
    }

    pub fn compress(&self, tol: T::Real) -> Outcome<Measurement> {
        // Squares for complex values, as on the device: `hypot` rounds differently at the edge.
        let stays = |value: T| match value.re_im() {
            (re, im) if T::IS_COMPLEX => re * re + im * im > tol * tol,
            (re, _) => re > tol || re < -tol,
        };
        self.rearrangement(
            || self.input.csr.compress(tol),
            |row, col, value| stays(value).then_some((row, col)),
        )
    }

    pub fn transpose(&self) -> Outcome<Measurement> {
        self.rearrangement(|| self.input.csr.transpose(), |row, col, _| Some((col, row)))
    }

    /// The peer is the time allowed: the conversion to the chosen shape, and one more for choosing.
    pub fn choose_shape(&self) -> Outcome<Measurement> {
        let (csr, device) = (&self.input.csr, self.timer.device);
        let choosing = self.convert(csr, || csr.to_gebsr())?;
        let time_of = |block: BlockShape| {
            csr.to_gebsr_with(block)?;
            median_of_few(|| device.sample(|| csr.to_gebsr_with(block)))
        };
        let chosen = csr.to_gebsr()?.block();
        let given = time_of(chosen)?;
        // 1x1 blocks share the arrays of CSR, which takes no time and is no measure for choosing.
        let is_csr = (chosen.rows(), chosen.cols()) == (1, 1);
        let one_conversion = if is_csr { time_of(BlockShape::new(2, 2))? } else { given };
        Ok(Measurement {
            peer_seconds: Some(given + one_conversion),
            note: Some(block_name(chosen)),
            ..choosing
        })
    }

    pub fn refresh_gebsr(&self, block: BlockShape) -> Outcome<Measurement> {
        let blocks = self.input.stale()?.to_gebsr_with(block)?;
        let values = blocks.nnzb() * block.rows() * block.cols();
        self.refresh(blocks, values, |blocks| blocks.refresh(&self.input.csr))
    }

    pub fn refresh_hyb(&self) -> Outcome<Measurement> {
        let hyb = self.input.stale()?.to_hyb(HybWidth::Mean)?;
        let values = hyb.width() * hyb.shape().0 + hyb.coo_nnz();
        self.refresh(hyb, values, |hyb| hyb.refresh(&self.input.csr))
    }

    /// The floor of a refresh counts only the values.
    fn refresh<F: Format>(
        &self,
        mut target: F,
        target_values: usize,
        refresh: impl Fn(&mut F) -> Result<()>,
    ) -> Outcome<Measurement> {
        let input = self.input;
        let operand_bytes = input.csr.bytes() + target.bytes();
        let ((), memory) = self.first_call(operand_bytes, || refresh(&mut target))?;
        input.check(|| target.check_holds(input.fingerprint()))?;
        let floor_bytes = (input.csr.nnz() + target_values) * size_of::<T>();
        self.measurement(floor_bytes, memory, || self.timer.device.sample(|| refresh(&mut target)))
    }
}
