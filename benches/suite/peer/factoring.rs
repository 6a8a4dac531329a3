//! The times of cuSPARSE's triangular solve and incomplete factors.

use std::ptr;

use cudarc::cusparse::sys::{self, cusparseSolvePolicy_t as Policy};
use gpusparse::precondition::{Ic0, Ilu0};
use gpusparse::{DeviceCsr, DeviceVector};

use super::generic::{Descriptor, F64, ONE, PLAIN, describe_csr};
use crate::cusparse::{Cusparse, Outcome, View, succeeded};
use crate::input::Input;
use crate::solvers::factoring::{Factoring, Method, check_close};
use crate::timer::{Queue, median_of_few};

/// Factoring without levels spares the analysis, but finds little to do at once in a large grid. It
/// is tried only up to so many rows, to keep a run short.
const MOST_ROWS_WITHOUT_LEVELS: usize = 100_000;

/// The analyses are slow, so both cases of a method are timed together, and only once.
pub fn time(cusparse: &Cusparse, input: &Input<f64>, case: Factoring) -> Outcome<f64> {
    let (Factoring::SetUp(method) | Factoring::Repeat(method)) = case;
    let mut kept = input.peer_factoring_seconds.borrow_mut();
    let [set_up, repeat] = match (kept.get(&method), method) {
        (Some(&seconds), _) => seconds,
        (None, Method::Substitution) => substitution(cusparse, input)?,
        (None, _) => fastest_factoring(cusparse, &input.csr, method)?,
    };
    kept.insert(method, [set_up, repeat]);
    Ok(if case == Factoring::SetUp(method) { set_up } else { repeat })
}

/// SpSV's analysis, and its solve.
#[rustfmt::skip]
fn substitution(cusparse: &Cusparse, input: &Input<f64>) -> Outcome<[f64; 2]> {
    let Cusparse { ref card, handle, .. } = *cusparse;
    let (lower, b) = (input.csr.lower_triangle()?, input.vector()?);
    let mut x = DeviceVector::<f64>::zeros(b.len())?;
    let (from, to) = (b.as_ptr()?.cast_mut(), x.as_mut_ptr()?);
    // This waits for the vectors too.
    let matrix = describe_csr(View::of_csr(&lower)?)?;
    let algorithm = sys::cusparseSpSVAlg_t::CUSPARSE_SPSV_ALG_DEFAULT;
    let mut fill = sys::cusparseFillMode_t::CUSPARSE_FILL_MODE_LOWER;
    let mut diagonal = sys::cusparseDiagType_t::CUSPARSE_DIAG_TYPE_NON_UNIT;
    // SAFETY: the descriptors state the sizes of arrays that outlive them, and an analysis keeps
    // its buffer, of the size asked for, for as long as it is used.
    let seconds = unsafe {
        use sys::cusparseSpMatAttribute_t::{CUSPARSE_SPMAT_DIAG_TYPE, CUSPARSE_SPMAT_FILL_MODE};
        let a = matrix.get();
        succeeded(sys::cusparseSpMatSetAttribute(
            a, CUSPARSE_SPMAT_FILL_MODE, ptr::from_mut(&mut fill).cast(), size_of_val(&fill)))?;
        succeeded(sys::cusparseSpMatSetAttribute(
            a, CUSPARSE_SPMAT_DIAG_TYPE, ptr::from_mut(&mut diagonal).cast(), size_of_val(&diagonal)))?;
        let describe = |values: *mut f64| Descriptor::new(sys::cusparseDestroyDnVec,
            |new| sys::cusparseCreateDnVec(new, b.len() as i64, values.cast(), F64));
        let vectors = (describe(from)?, describe(to)?);
        let (from, to, mut latest) = (vectors.0.get(), vectors.1.get(), None);
        let analysis = median_of_few(|| {
            let state = Descriptor::new(|state: *const sys::cusparseSpSVDescr| sys::cusparseSpSV_destroyDescr(state.cast_mut()),
                |new| sys::cusparseSpSV_createDescr(new))?;
            let mut bytes = 0;
            succeeded(sys::cusparseSpSV_bufferSize(
                handle, PLAIN, ONE, a, from, to, F64, algorithm, state.get(), &mut bytes))?;
            let (state, buffer) = latest.insert((state, card.zeros::<u8>(bytes)?));
            card.sample(|| succeeded(sys::cusparseSpSV_analysis(
                handle, PLAIN, ONE, a, from, to, F64, algorithm, state.get(), buffer.untyped())))
        })?;
        let state = latest.as_ref().expect("there was a sample").0.get();
        let solve = || succeeded(sys::cusparseSpSV_solve(handle, PLAIN, ONE, a, from, to, F64, algorithm, state));
        solve()?;
        [analysis, median_of_few(|| card.sample_product(solve))?]
    };
    check_close("L x", &lower.mul_vec(&x)?, &b).map(|()| seconds)
}

/// The analysis with the factoring, and the factoring alone, each by the policy that suits it.
fn fastest_factoring(cusparse: &Cusparse, a: &DeviceCsr<f64>, method: Method) -> Outcome<[f64; 2]> {
    let with_levels = factoring(cusparse, a, method, Policy::CUSPARSE_SOLVE_POLICY_USE_LEVEL)?;
    if a.shape().0 > MOST_ROWS_WITHOUT_LEVELS {
        return Ok(with_levels);
    }
    let without = factoring(cusparse, a, method, Policy::CUSPARSE_SOLVE_POLICY_NO_LEVEL)?;
    Ok([0, 1].map(|at| with_levels[at].min(without[at])))
}

/// cuSPARSE factors in place. Putting the matrix's values back is not timed.
#[rustfmt::skip]
fn factoring(cusparse: &Cusparse, a: &DeviceCsr<f64>, method: Method, policy: Policy) -> Outcome<[f64; 2]> {
    let Cusparse { ref card, handle, general } = *cusparse;
    let mut factors = DeviceVector::<f64>::zeros(a.nnz())?;
    let mut restored = || -> Outcome<*mut f64> {
        factors.copy_from(&a.values())?;
        let values = factors.as_mut_ptr()?;
        a.device().wait().map(|()| values)
    };
    let View { rows, items, offsets, indices, .. } = View::of_csr(a)?;
    // The two methods have routines of the same form, each with a state of its own type.
    macro_rules! timed {
        ($state:ty, $create:ident, $destroy:ident, $size:ident, $analyse:ident, $factor:ident) => {{
            let (values, mut latest) = (restored()?, None);
            let analysis = median_of_few(|| {
                let state = Descriptor::new(|state: *const $state| sys::$destroy(state.cast_mut()), |new| sys::$create(new))?;
                let mut bytes = 0;
                succeeded(sys::$size(handle, rows, items, general, values, offsets, indices, state.get(), &mut bytes))?;
                let (state, buffer) = latest.insert((state, card.zeros::<u8>(bytes.try_into()?)?));
                card.sample(|| succeeded(sys::$analyse(
                    handle, rows, items, general, values, offsets, indices, state.get(), policy, buffer.untyped())))
            })?;
            let (state, buffer) = latest.expect("there was a sample");
            let factoring = median_of_few(|| {
                let values = restored()?;
                card.sample(|| succeeded(sys::$factor(
                    handle, rows, items, general, values, offsets, indices, state.get(), policy, buffer.untyped())))
            })?;
            [analysis + factoring, factoring]
        }};
    }
    // SAFETY: the arrays are a valid square matrix's, the steps are in the documented order, and an
    // analysis keeps its buffer, of the size asked for, for as long as it is used.
    let seconds = unsafe {
        match method {
            Method::Ic0 => timed!(sys::csric02Info, cusparseCreateCsric02Info, cusparseDestroyCsric02Info,
                cusparseDcsric02_bufferSize, cusparseDcsric02_analysis, cusparseDcsric02),
            _ => timed!(sys::csrilu02Info, cusparseCreateCsrilu02Info, cusparseDestroyCsrilu02Info,
                cusparseDcsrilu02_bufferSize, cusparseDcsrilu02_analysis, cusparseDcsrilu02),
        }
    };
    let factors = a.with_values(&factors)?;
    let (theirs, ours) = match method {
        Method::Ic0 => (factors.lower_triangle()?, Ic0::new(a)?.factor().clone()),
        _ => (factors.upper_triangle()?, Ilu0::new(a)?.factors()?.1),
    };
    check_close("factor", &theirs.values(), &ours.values()).map(|()| seconds)
}
