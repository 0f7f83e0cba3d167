//! Lets the library read `_arrays.HeightArray`, a window at a time.

use std::sync::{Arc, OnceLock};

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use ridgelight::SampleType;
use ridgelight::cli::HeightArray;

/// The first exception that reading raises is kept in `failure`.
pub fn height_array(array: &Bound<'_, PyAny>, failure: Arc<OnceLock<PyErr>>) -> PyResult<HeightArray> {
    use SampleType::*;
    let name: String = array.getattr("sample_type")?.extract()?;
    let types = [U8, I8, U16, I16, U32, I32, U64, I64, F16, F32];
    let method = array.getattr("read")?.unbind();
    let read = move |[column, row, columns, rows]: [usize; 4]| {
        let values = Python::attach(|py| {
            let values = method.bind(py).call1((column, row, columns, rows))?;
            PyResult::Ok(values.extract::<PyReadonlyArray1<'_, f32>>()?.as_slice()?.to_vec())
        });
        values.map_err(|error| failure.get_or_init(|| error).to_string())
    };
    Ok(HeightArray {
        size: [array.getattr("columns")?.extract()?, array.getattr("rows")?.extract()?],
        sample_type: types
            .into_iter()
            .find(|own| format!("{own:?}").eq_ignore_ascii_case(&name))
            .unwrap_or(F64),
        transform: array.getattr("transform")?.extract()?,
        crs: array.getattr("crs")?.extract()?,
        no_data: array.getattr("no_data")?.extract()?,
        scale: array.getattr("scale")?.extract()?,
        unit: array.getattr("unit")?.extract()?,
        read: Arc::new(read),
    })
}
